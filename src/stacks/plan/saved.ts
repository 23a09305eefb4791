// A stack's plan as a file, its digest, and the rollout that applies it and nothing else.
import { hash } from 'node:crypto';
import { canonicalJson, type Json, mapConcurrently, StrakeError } from '../../base/index.ts';
import type { AppRef, Change, Proposal, Snapshot } from '../../deploy/index.ts';
import type { ReleasePolicy } from '../../helm/index.ts';
import { applySavedPlan, checkSavedPlan, type PlanFile, type SavedPlan } from '../../installs/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { Key, Resource } from '../../manifest/index.ts';
import { Mask } from '../../mask/index.ts';
import { errorOf, type Failure } from '../failures.ts';
import { awaitOutput, isSecretOutput, type OutputField } from '../outputs.ts';
import { awaitHealthy, defaultTimeoutMs } from '../run/health.ts';
import { assumedStep, type RolloutOptions, type Step, type TargetRun } from '../run/steps.ts';
import { allNeedsOf } from '../schedule.ts';
import { sharedKeys } from './claims.ts';
import { broughtBy, namespaceNamed } from './plan-app.ts';
import type { StackPlan, TargetPlan } from './plan-stack.ts';
import { removeApp } from './removals.ts';

export type SavedStack = PlanFile<Outline>;

/** All but the apps' own plans. */
interface Outline {
  stack: string;
  /** The consent and the settings that deletions were planned with. */
  policy: Pick<ReleasePolicy, 'allowDataLoss' | 'skipHooks'>;
  targets: TargetOutline[];
}

interface TargetOutline extends Pick<TargetPlan['target'], 'name' | 'context' | 'wave' | 'soakMs'> {
  apps: AppOutline[];
  assumed: AppRef[];
  removals: { name: string; app: AppRef; needs: string[]; claimed: Key[]; snapshot: Snapshot }[];
  /** The objects that several apps write. */
  shared: Key[];
}

interface AppOutline {
  name: string;
  app: AppRef;
  needs: string[];
  waitsFor?: string;
  /** The CRDs and Namespaces that it writes. */
  brings: Resource[];
  /** The outputs that must come out as they were planned with, once their apps have been changed. */
  relies: { name: string; output: OutputField; hash: string }[];
}

const hashOf = (value: unknown) => hash('sha256', canonicalJson(value));

/** The apps' digests are safe to post, and all else in it is in the stack file. */
function combinedDigest(stack: string, targets: readonly Digested[]): string {
  const listed = (apps: Digested['apps']) => apps.map(({ name, needs, digest }) => [name, needs, digest]).sort();
  const parts = targets.map(({ name, wave, soakMs, apps, removals }) => [
    name,
    wave,
    soakMs,
    listed(apps),
    listed(removals),
  ]);
  return hashOf([stack, parts]).slice(0, 32);
}

interface Digested {
  name: string;
  wave: number;
  soakMs: number;
  apps: { name: string; needs: readonly string[]; digest?: string }[];
  removals: Digested['apps'];
}

export async function digestOf({ stack, targets }: StackPlan): Promise<string> {
  const digested = targets.map(async ({ target, apps, removals }) => ({
    ...target,
    apps: await mapConcurrently(apps, 8, async (app) => ({ ...app, digest: await app.plan?.digest() })),
    removals: await mapConcurrently(removals, 8, async (one) => ({ ...one, digest: await one.proposal.digest() })),
  }));
  return combinedDigest(stack, await Promise.all(digested));
}

export async function saveStack(plan: StackPlan, { allowDataLoss, skipHooks }: ReleasePolicy): Promise<SavedStack> {
  const planned = plan.targets.flatMap(({ target, apps }) => apps.map((app) => ({ ...app, target: target.name })));
  const apps = await mapConcurrently(planned, 8, async ({ target, plan, reads }) => {
    const saved = await plan?.save();
    const holdsSecrets = saved?.holdsSecrets || reads.some(({ output }) => isSecretOutput(output));
    return saved ? { target, plan: { ...saved, holdsSecrets } } : [];
  });
  const targets = await Promise.all(plan.targets.map(outlineOf));
  const extra = { stack: plan.stack, policy: { allowDataLoss, skipHooks }, targets };
  return { kind: 'stack', digest: await digestOf(plan), apps: apps.flat(), extra };
}

async function outlineOf({ target, apps, assumed, removals }: TargetPlan): Promise<TargetOutline> {
  const { name, context, wave, soakMs } = target;
  const changing = new Set(apps.flatMap(({ name, plan }) => (plan?.changes.length ? name : [])));
  return {
    ...{ name, context, wave, soakMs, assumed },
    apps: apps.map(({ name, app, needs, plan, waitsFor, reads, outputs }) => ({
      ...{ name, app, needs, waitsFor },
      brings: plan ? broughtBy(plan) : [],
      relies: reads.flatMap(({ name, from, output: { place: _, ...output } }) =>
        plan && changing.has(from.name) ? { name, output, hash: hashOf(outputs.get(name)) } : [],
      ),
    })),
    removals: await mapConcurrently(removals, 8, async ({ name, app, needs, claimed, proposal }) => ({
      ...{ name, app, needs, claimed },
      snapshot: await proposal.snapshot(),
    })),
    shared: [...sharedKeys(apps.flatMap(({ plan }) => plan ?? []))],
  };
}

/** What is left to do of one app's saved plan. `proposal` is absent where that is nothing, or where it has no plan. */
export interface CheckedApp {
  target: string;
  name: string;
  isRemoval: boolean;
  progress?: 'new' | 'begun' | 'applied';
  proposal?: Proposal;
  waitsFor?: string;
}

export interface OpenedPlan {
  runs: TargetRun[];
  apps: CheckedApp[];
  /** The options of the run, with the policy that the plan was made with. */
  options: RolloutOptions;
  /** Worked out anew as far as the plan has not been begun, since whoever can change the file can change its digest. */
  digest(): Promise<string>;
}

/** Checks a saved plan against every target, and throws if any part of it is stale. It writes nothing. */
export async function openSavedStack(saved: SavedStack, given: RolloutOptions): Promise<OpenedPlan> {
  const { stack = '', targets: outlines = [], policy } = saved.extra ?? {};
  const options = { ...given, policy: { ...given.policy, ...policy } };
  const clients = new Map<string, KubeClient>();
  const lastWave = Math.max(...outlines.map(({ wave }) => wave));
  const targets: SavedTarget[] = [];
  for (const outline of outlines) {
    const client = clients.get(outline.context) ?? (await options.connect(outline.context));
    clients.set(outline.context, client);
    const plans = saved.apps.flatMap(({ target, plan }) => (target === outline.name ? plan : []));
    targets.push(new SavedTarget({ stack, outline, client, plans, options, isAwaited: outline.wave < lastWave }));
  }
  const failures = (await Promise.all(targets.map((target) => target.check()))).flat();
  if (failures.length > 0) throw errorOf(failures);

  const apps = targets.flatMap((target) => [...target.checked.values()]);
  const isLeft = ({ proposal, progress }: CheckedApp) => progress === 'begun' || proposal?.changes.length;
  if (apps.some(({ progress }) => progress === 'applied') && !apps.some(isLeft)) {
    throw new StrakeError('this plan has been applied already, so nothing was changed', {
      code: 'stale',
      waysOn: ['make a new plan, and review it'],
    });
  }
  const digest = async () => combinedDigest(stack, await Promise.all(targets.map((target) => target.digested())));
  return { runs: targets.map((target) => target.run()), apps, options, digest };
}

interface SavedContext {
  stack: string;
  outline: TargetOutline;
  client: KubeClient;
  plans: SavedPlan[];
  options: RolloutOptions;
  isAwaited: boolean;
}

class SavedTarget {
  readonly checked = new Map<string, CheckedApp>();
  readonly #context: SavedContext;
  readonly #masks = new Map<string, Mask>();

  constructor(context: SavedContext) {
    this.#context = context;
    const { outline, options } = context;
    for (const { name } of outline.apps) this.#masks.set(name, new Mask());
    options.mask.include(...this.#masks.values());
  }

  async check(): Promise<Failure[]> {
    const { name: target, apps, removals } = this.#context.outline;
    const checks = [
      ...apps.map((app) => ({ name: app.name, isRemoval: false, check: () => this.#checkApp(app) })),
      ...removals.map((one) => ({ name: one.name, isRemoval: true, check: () => this.#checkRemoval(one) })),
    ];
    const failures = await mapConcurrently(checks, 16, async ({ name, isRemoval, check }): Promise<Failure | []> => {
      this.checked.set(name, { target, name, isRemoval });
      try {
        this.checked.set(name, { target, name, isRemoval, ...(await check()) });
        return [];
      } catch (error) {
        return { target, app: name, error };
      }
    });
    return failures.flat();
  }

  async digested(): Promise<Digested> {
    const { outline } = this.#context;
    const digestOf = async (name: string, stated: Snapshot | undefined) => {
      const { progress, proposal } = this.checked.get(name) ?? {};
      return progress === 'new' && proposal ? proposal.digest() : stated?.digest;
    };
    const apps = outline.apps.map(async (app) => ({
      ...app,
      digest: await digestOf(app.name, this.#planOf(app)?.snapshot),
    }));
    const removals = outline.removals.map(async (one) => ({ ...one, digest: await digestOf(one.name, one.snapshot) }));
    return { ...outline, apps: await Promise.all(apps), removals: await Promise.all(removals) };
  }

  run(): TargetRun {
    const { stack, outline, client, options } = this.#context;
    const check = async () => {
      const failures = await this.check();
      if (failures.length > 0) throw errorOf(failures);
    };
    return {
      ...{ name: outline.name, wave: outline.wave, soakMs: outline.soakMs, client, stack, check },
      steps: [
        ...outline.assumed.map((app) => assumedStep(client, app, options)),
        ...outline.apps.map((app) => this.#step(app)),
      ],
      removals: outline.removals
        .filter(({ name }) => this.checked.get(name)?.proposal)
        .map(({ snapshot, claimed, ...removal }) => ({
          ...removal,
          changes: [],
          expect: { ...snapshot, optional: claimed },
        })),
    };
  }

  /** How long and how patiently to wait is no part of what was reviewed, so what is given now wins. */
  #planOf({ name }: AppOutline): SavedPlan | undefined {
    const { plans, options, outline, isAwaited } = this.#context;
    const plan = plans.find(({ app }) => app.name === name);
    const { waitTimeoutMs, objectTimeoutMs, concurrency, helmWait } = options.policy;
    const wait = isAwaited || outline.apps.some(({ needs }) => needs.includes(name)) || options.policy.wait;
    const given = Object.entries({
      wait,
      waitTimeoutMs,
      objectTimeoutMs,
      concurrency,
      helmWait: helmWait || undefined,
    });
    return (
      plan && {
        ...plan,
        policy: { ...plan.policy, ...Object.fromEntries(given.filter(([, one]) => one !== undefined)) },
      }
    );
  }

  async #checkApp(app: AppOutline): Promise<Partial<CheckedApp>> {
    const { outline, client, options } = this.#context;
    const { signal, evaluators } = options;
    const plan = this.#planOf(app);
    if (!plan) return { waitsFor: app.waitsFor };
    const needed = allNeedsOf(app, outline.apps);
    const upcoming = outline.apps.flatMap(({ name, app, brings }) => [
      namespaceNamed(app.namespace),
      ...(needed.has(name) ? brings : []),
    ]);
    const mask = this.#masks.get(app.name);
    return checkSavedPlan(client, plan, { signal, evaluators, mask, upcoming, optional: outline.shared });
  }

  async #checkRemoval({ app, snapshot, claimed }: TargetOutline['removals'][number]): Promise<Partial<CheckedApp>> {
    const { stack, client, options } = this.#context;
    const { signal, mask, evaluators, policy } = options;
    let proposal: Proposal | undefined;
    const approve = async (proposed: Proposal) => {
      proposal = proposed;
      return false;
    };
    await removeApp(client, app, stack, policy, {
      signal,
      mask,
      evaluators,
      approve,
      expect: { ...snapshot, optional: claimed },
    });
    return proposal ? { proposal, progress: 'new' } : { progress: 'applied' };
  }

  #step(outline: AppOutline): Step {
    const { client, outline: target } = this.#context;
    const { name, app, needs, relies, waitsFor } = outline;
    const plan = this.#planOf(outline);
    const { waitTimeoutMs } = plan?.policy ?? {};
    const run: Step['run'] = async (callbacks) => {
      if (!plan) return { held: `it could not be planned without ${waitsFor}` };
      const waiting = { ...callbacks, timeoutMs: waitTimeoutMs ?? defaultTimeoutMs };
      if (this.checked.get(name)?.progress === 'applied') return awaitHealthy(client, app, waiting);
      for (const read of relies) {
        const value: Json = await awaitOutput(client, read, waiting);
        if (hashOf(value) !== read.hash)
          return { held: `the output ${read.name} is no longer what it was planned with` };
      }
      return applySavedPlan(client, plan, { ...callbacks, optional: target.shared });
    };
    const changes: readonly Change[] = this.checked.get(name)?.proposal?.changes ?? [];
    return {
      name,
      app,
      needs,
      mask: this.#masks.get(name) ?? new Mask(),
      waitTimeoutMs,
      acts: changes.length > 0,
      run,
    };
  }
}
