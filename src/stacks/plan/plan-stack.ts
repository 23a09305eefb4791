// Plans every selected app on every selected target, and writes nothing.
import { groupBy, Slots, StrakeError } from '../../base/index.ts';
import { type AppRef, findRecord, type Head, isCrd, kindDefinedBy, UnknownKindError } from '../../deploy/index.ts';
import { identityOf, type Key, nameOf, parseKey } from '../../manifest/index.ts';
import { type ConnectedTarget, connectTargets, isAmong, listMembers, refOf } from '../clusters.ts';
import type { Failure } from '../failures.ts';
import type { Stack, StackApp } from '../file/stack.ts';
import { Inputs } from '../inputs.ts';
import { locatedAt } from '../lock/sources.ts';
import { refuseNamesake } from '../namesakes.ts';
import { Reporter, type StackOptions } from '../options.ts';
import { runByNeeds } from '../schedule.ts';
import { checkSelectedApps, isSelected } from '../select.ts';
import { contestedClaims, orderByFootprints } from './claims.ts';
import { type AppPlan, AppPlanner, broughtBy } from './plan-app.ts';
import { planRemovals, type Removal, refuseDataLoss } from './removals.ts';
import { Renders } from './renders.ts';

export interface StackPlan {
  stack: string;
  targets: TargetPlan[];
  /** A plan that has any cannot be run. The apps that need a failed one have no plan either. */
  failures: Failure[];
}

export interface TargetPlan {
  target: Pick<ConnectedTarget, 'name' | 'context' | 'wave' | 'soakMs' | 'client'>;
  /** Each after those that the file has it need. */
  apps: AppPlan[];
  /** Apps that are needed and not selected. They have to be healthy as they are. */
  assumed: AppRef[];
  removals: Removal[];
}

/** `checksRights` is for a plan that this identity is going to run. */
export type PlanOptions = StackOptions & { checksRights?: boolean };

const plansAtOnce = 24;

export async function planStack(stack: Stack, options: PlanOptions): Promise<StackPlan> {
  const { selection } = options;
  const targets = await connectTargets(stack, options);
  const all = targets.flatMap(({ apps }) => apps);
  checkSelectedApps(selection, all);
  const inputs = new Inputs(
    stack,
    all.filter((app) => isSelected(app, selection)),
    options,
  );
  const shared = { stack, targets, options, inputs, renders: new Renders(), slots: new Slots(plansAtOnce, 1) };
  const lastWave = Math.max(...targets.map(({ wave }) => wave));
  const planners = targets.map((target) => new TargetPlanner({ ...shared, target, isAwaited: target.wave < lastWave }));
  const plans = await Promise.all(planners.map((planner) => planner.plan()));
  options.signal.throwIfAborted();
  const failures = [...planners.flatMap(({ failures }) => failures), ...claimFailures(plans, targets)];
  return { stack: stack.name, targets: plans, failures };
}

interface TargetContext {
  stack: Stack;
  /** All that are selected. */
  targets: readonly ConnectedTarget[];
  target: ConnectedTarget;
  options: PlanOptions;
  inputs: Inputs;
  renders: Renders;
  slots: Slots;
  isAwaited: boolean;
}

class TargetPlanner {
  readonly failures: Failure[] = [];
  readonly #context: TargetContext;
  readonly #apps: StackApp[];
  readonly #plans = new Map<string, AppPlan>();

  constructor(context: TargetContext) {
    this.#context = context;
    this.#apps = context.target.apps.filter((app) => isSelected(app, context.options.selection));
  }

  async plan(): Promise<TargetPlan> {
    const { stack, target, options } = this.#context;
    const result: TargetPlan = { target, apps: [], assumed: [], removals: [] };
    try {
      for (const { name } of this.#apps) new Reporter(options, target.name, name).state('planning');
      const members = await listMembers(stack, target, options).catch(locatedAt(target.place.within('context')));
      result.assumed = await this.#assumed();
      result.apps = await this.#planApps(members);
      if (this.failures.length > 0) return result;
      this.#order(result.apps);
      // A run of some apps cannot tell what the others still need.
      if (options.selection.apps) refuseNamesake(stack, target, members);
      else result.removals = await this.#planPrunes(members, result.apps);
    } catch (error) {
      this.failures.push({ target: target.name, error });
    }
    return result;
  }

  async #assumed(): Promise<AppRef[]> {
    const { target, options } = this.#context;
    const needed = new Set(this.#apps.flatMap(({ needs }) => needs));
    const others = target.apps.filter((app) => needed.has(app.name) && !this.#apps.includes(app));
    for (const app of others) {
      if (await findRecord(target.client, refOf(app), options.signal)) continue;
      const dependent = this.#apps.find(({ needs }) => needs.includes(app.name)) ?? app;
      throw dependent.place.error(`${dependent.name} needs ${app.name}, which is not deployed`, `add -a ${app.name}`);
    }
    return others.map(refOf);
  }

  async #planApps(members: readonly Head[]): Promise<AppPlan[]> {
    const { target, options, slots } = this.#context;
    const planner = new AppPlanner({ ...this.#context, members, apps: this.#apps, plans: this.#plans });
    const planOne = async (app: StackApp) => {
      const release = await slots.take(target, options.signal);
      try {
        const planned = await planner.plan(app);
        if (options.checksRights && planned.plan?.changes.length) await planned.plan.checkRights();
        this.#plans.set(app.name, planned);
        new Reporter(options, target.name, app.name).state('pending');
        return true;
      } finally {
        release();
      }
    };
    for (const [app, outcome] of await runByNeeds(this.#apps, planOne, { keepGoing: true })) {
      if (outcome.state === 'failed')
        this.failures.push({ target: target.name, app, error: this.#withBringer(app, outcome.error) });
    }
    return this.#apps.flatMap(({ name }) => this.#plans.get(name) ?? []);
  }

  /** The CRD may be in the stack, with an app that nothing says must go first. */
  #withBringer(app: string, error: unknown): unknown {
    if (!(error instanceof UnknownKindError)) return error;
    const brings = ({ plan }: AppPlan) =>
      plan && broughtBy(plan).some((one) => isCrd(identityOf(one)) && kindDefinedBy(one).kind === error.kind);
    const bringer = [...this.#plans.values()].find(brings)?.name;
    if (!bringer) return error;
    return new StrakeError(error.message, {
      ...error,
      waysOn: [`add ${bringer}, which brings it, to the needs of ${app}`],
    });
  }

  #order(plans: readonly AppPlan[]): void {
    const [problem] = orderByFootprints(plans.map(footprintOf));
    const app = this.#apps.find(({ name }) => name === problem?.of);
    if (!problem || !app) return;
    throw app.place.error(
      `${app.name} brings the ${nameOf(parseKey(problem.late))}, but needs ${problem.user}, which is in it`,
      `move the Namespace to ${problem.user}, or to an app of its own`,
    );
  }

  async #planPrunes(members: readonly Head[], plans: readonly AppPlan[]): Promise<Removal[]> {
    const { stack, targets, target, options } = this.#context;
    // An app that has moved to another target in the same cluster has not left the file.
    const wanted = [
      ...targets.filter(({ client }) => client.server === target.client.server),
      ...stack.targets.filter(({ context }) => context === target.context),
    ].flatMap(({ apps }) => apps);
    const gone = members.filter(({ app }) => !isAmong(app, wanted));
    if (gone.length > 0 && stack.targets.every(({ apps }) => apps.length === 0) && !options.policy.allowEmpty) {
      throw new StrakeError('the stack has no apps, and deploying it would delete all that it had', {
        code: 'needs-consent',
        at: { file: stack.file },
        waysOn: ['use strake stack delete', { kind: 'allowEmpty', goal: 'if that is what you mean, allow it' }],
      });
    }
    const claimed = new Set(plans.flatMap(({ plan }) => plan?.keys ?? []));
    const removals = await planRemovals(target, gone, { ...options, claimed });
    const handingOver = removals.filter(({ claimed }) => claimed.length > 0).map(({ app }) => app);
    refuseNamesake(stack, target, members, (app) => isAmong(app, handingOver));
    for (const removal of removals) {
      try {
        refuseDataLoss(removal.changes, options.policy);
      } catch (error) {
        this.failures.push({ target: target.name, app: removal.name, error });
      }
    }
    return removals;
  }
}

function footprintOf({ name, app, needs, plan }: AppPlan) {
  return { name, needs, namespace: app.namespace, claims: plan?.keys ?? [], changes: plan?.changes ?? [] };
}

/** Targets that share a cluster are looked at together. An app's record counts among its objects. */
function claimFailures(plans: readonly TargetPlan[], targets: readonly ConnectedTarget[]): Failure[] {
  return [...groupBy(plans, ({ target }) => target.client.server).values()].flatMap((neighbours) => {
    const claimants = neighbours.flatMap(({ target, apps }) =>
      apps.map(({ name, app, plan }) => ({
        target: target.name,
        name,
        claims: [`/app/${app.namespace}/${name}`, ...(plan?.keys ?? [])],
      })),
    );
    const quarrels = groupBy(contestedClaims(claimants), ([, apps]) => JSON.stringify(apps.map(subjectOf)));
    return [...quarrels.values()].flatMap((objects): Failure | [] => {
      const apps = objects[0]?.[1] ?? [];
      const last = apps.at(-1);
      if (!last) return [];
      const place = targets
        .find(({ name }) => name === last.target)
        ?.apps.find(({ name }) => name === last.name)?.place;
      const isOneTarget = apps.every(({ target }) => target === last.target);
      const others = apps.slice(0, -1).map((one) => (isOneTarget ? one.name : subjectOf(one)));
      const error = new StrakeError(
        `it claims what ${others.join(' and ')} claims too${isOneTarget ? '' : ', in one cluster'}`,
        {
          code: 'exists',
          at: place?.position,
          details: objects.slice(0, 20).map(([key]: [Key, unknown]) => nameOf(parseKey(key))),
          waysOn: ['an object can belong to one app: leave it out of the others, or give it another name or namespace'],
        },
      );
      return { target: last.target, app: last.name, error };
    });
  });
}

const subjectOf = ({ name, target }: { name: string; target: string }) => `${name} on ${target}`;
