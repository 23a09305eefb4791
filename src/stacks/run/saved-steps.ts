import { type Json, mapConcurrently, StrakeError } from '../../base/index.ts';
import type { Change, Proposal, Snapshot } from '../../deploy/index.ts';
import { applySavedPlan, checkSavedPlan, type SavedPlan } from '../../installs/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { Mask } from '../../mask/index.ts';
import { errorOf, type Failure } from '../failures.ts';
import { awaitOutput } from '../outputs.ts';
import { namespaceNamed } from '../plan/plan-app.ts';
import { removeApp } from '../plan/removals.ts';
import {
  type AppOutline,
  combinedDigest,
  type Digested,
  hashOf,
  type SavedStack,
  type TargetOutline,
} from '../plan/saved.ts';
import { allNeedsOf } from '../schedule.ts';
import { awaitHealthy, defaultTimeoutMs } from './health.ts';
import { assumedStep, type RolloutOptions, type Step, type TargetRun } from './steps.ts';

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
