// Plans one app on one target, in the light of the plans of the apps that go before it.
import { type Json, StrakeError } from '../../base/index.ts';
import { type AppRef, type Change, findRecord, type Head, isCrd, UnknownKindError } from '../../deploy/index.ts';
import { type Plan, planInstall } from '../../installs/index.ts';
import { builtin, objectPath } from '../../kube/index.ts';
import { identityOf, type Key, nameOf, parseKey, type Resource } from '../../manifest/index.ts';
import type { Mask } from '../../mask/index.ts';
import type { ClusterReader } from '../../render/index.ts';
import { type ConnectedTarget, isAmong, refOf } from '../clusters.ts';
import type { Stack, StackApp } from '../file/stack.ts';
import type { AppInputs, Inputs, Read } from '../inputs.ts';
import { Reporter, type StackOptions } from '../options.ts';
import { inheritSecrets, mayChange, readOutput } from '../outputs.ts';
import { allNeedsOf } from '../schedule.ts';
import { namesObjects, type Renders } from './renders.ts';

export interface AppPlan {
  name: string;
  app: AppRef;
  needs: string[];
  mask: Mask;
  reads: Read[];
  waitTimeoutMs: number | undefined;
  /** The values of `reads` that `plan` was made with. */
  outputs: ReadonlyMap<string, Json>;
  /** Absent while `waitsFor` says what is not known yet. */
  plan?: Plan;
  waitsFor?: string;
  /** The app is there already, and this plan takes it into the stack. */
  joins: boolean;
  /** For when the apps before it have been deployed. */
  planAgain(outputs: ReadonlyMap<string, Json>): Promise<Plan>;
}

export interface PlanningContext {
  stack: Stack;
  target: ConnectedTarget;
  options: StackOptions;
  inputs: Inputs;
  renders: Renders;
  members: readonly Head[];
  /** The selected apps of the target. */
  apps: readonly StackApp[];
  /** Those that have been planned so far. */
  plans: ReadonlyMap<string, AppPlan>;
  /** A later wave waits for this target. */
  isAwaited: boolean;
}

export class AppPlanner {
  readonly #context: PlanningContext;
  /** What Helm has been told of the cluster's version and APIs. Nothing is written while the first plans are made. */
  readonly #answers = new Map<string, ReturnType<ClusterReader>>();

  constructor(context: PlanningContext) {
    this.#context = context;
  }

  async plan(app: StackApp): Promise<AppPlan> {
    const { target, inputs: all, plans, options } = this.#context;
    const [inputs, joins] = await Promise.all([all.of(target, app), this.#joins(app)]);
    const outputs = new Map<string, Json>();
    const draft: AppPlan = {
      ...{ name: app.name, app: refOf(app), needs: [...app.needs], mask: inputs.mask, reads: inputs.reads, outputs },
      joins,
      waitTimeoutMs: options.policy.waitTimeoutMs ?? app.waitTimeoutMs,
      planAgain: (values) => this.#planWith(app, inputs, values, {}),
    };
    for (const read of inputs.reads) {
      const value = await this.#knownValue(read, inputs.mask);
      if (value !== undefined) outputs.set(read.name, value);
    }
    const unknown = inputs.reads.filter(({ name }) => !outputs.has(name)).map(({ name }) => name);
    if (unknown.length > 0) {
      await inputs.check();
      return { ...draft, waitsFor: `the output${unknown.length > 1 ? 's' : ''} ${unknown.join(', ')}` };
    }

    const earlier = [...allNeedsOf(app, target.apps)].flatMap((name) => plans.get(name) ?? []);
    const lookups = new Set<string>();
    const planning = this.#planWith(app, inputs, outputs, { upcoming: this.#upcoming(earlier), lookups });
    const outcome = await planning.then(
      (plan) => ({ plan, error: undefined }),
      (error: unknown) => ({ plan: undefined, error }),
    );
    const lookedUp = await this.#changedAmong(lookups, earlier);
    if (lookedUp) return { ...draft, waitsFor: `${nameOf(parseKey(lookedUp))}, which its chart looks up` };
    if (outcome.plan) return { ...draft, plan: outcome.plan };
    const lacking = earlier
      .flatMap(({ plan }) => plan?.changes ?? [])
      .find((change) => isMissedIn(outcome.error, change));
    if (lacking) return { ...draft, waitsFor: nameOf(parseKey(lacking.key)) };
    const unplanned = earlier.find(({ plan }) => !plan);
    if (!unplanned || !(outcome.error instanceof UnknownKindError)) throw outcome.error;
    return { ...draft, waitsFor: `the kind ${outcome.error.kind}, which ${unplanned.name} may bring` };
  }

  /** Throws for an app of another stack: the two would undo each other's deploys, and either could delete it. */
  async #joins(app: StackApp): Promise<boolean> {
    const { stack, target, members, options } = this.#context;
    if (isAmong(app, members)) return false;
    const record = await findRecord(target.client, refOf(app), options.signal);
    const holder = record?.head.stack;
    if (!holder || options.adoptFromStacks?.includes(holder.name)) return record !== undefined;
    // Another run of this stack has made it a moment ago.
    if (holder.name === stack.name && holder.target === target.name) return false;
    const whose = holder.name === stack.name ? `the target ${holder.target} of this stack` : `the stack ${holder.name}`;
    throw app.place.error(
      `the app ${app.namespace}/${app.name} belongs to ${whose}`,
      'give it another name or namespace',
      `take it over with --adopt-from-stack ${holder.name}, and remove it there afterwards`,
    );
  }

  /** Undefined if the output has no value yet, or the plan of its app may change it. */
  async #knownValue({ name, from, output }: Read, mask: Mask): Promise<Json | undefined> {
    const { target, plans, options } = this.#context;
    const producer = plans.get(from.name);
    if (producer && !producer.plan) return undefined;
    const { key, value } = await readOutput(target.client, output, { mask, signal: options.signal });
    if (value === undefined && !producer)
      throw output.place.error(`the output ${name} has no value`, `deploy ${from.name} too: add -a ${from.name}`);
    return producer?.plan && (await mayChange(producer.plan, key, output.path)) ? undefined : value;
  }

  #upcoming(earlier: readonly AppPlan[]): Resource[] {
    const homes = new Set(this.#context.apps.map(({ namespace }) => namespace));
    return [...Array.from(homes, namespaceNamed), ...earlier.flatMap(({ plan }) => (plan ? broughtBy(plan) : []))];
  }

  /** One of the objects at these paths of the API that an earlier app is going to change. */
  async #changedAmong(paths: ReadonlySet<string>, earlier: readonly AppPlan[]): Promise<Key | undefined> {
    if (paths.size === 0) return undefined;
    const discovery = await this.#context.target.client.discover({ signal: this.#context.options.signal });
    const unversioned = (path: string) => path.replace(/\?.*/s, '').replace(/^(\/apis\/[^/]+)\/[^/]+/, '$1');
    const read = new Set(Array.from(paths, unversioned));
    for (const plan of earlier.flatMap(({ plan }) => plan ?? [])) {
      for (const { key } of plan.changes) {
        const identity = parseKey(key);
        // A chart is shown the CRDs that are on their way.
        const type = isCrd(identity) ? undefined : discovery.find(identity);
        const path = type ? unversioned(objectPath(type, identity)) : '';
        const list = path.slice(0, path.lastIndexOf('/'));
        const isRead = [path, list, list.replace(/\/namespaces\/[^/]+(?=\/)/, '')].some((one) => read.has(one));
        if (type && isRead && (await mayChange(plan, key, []))) return key;
      }
    }
    return undefined;
  }

  async #planWith(
    app: StackApp,
    inputs: AppInputs,
    outputs: ReadonlyMap<string, Json>,
    { upcoming, lookups }: { upcoming?: Resource[]; lookups?: Set<string> },
  ): Promise<Plan> {
    const { target, options, renders, apps, isAwaited } = this.#context;
    const { signal, evaluators } = options;
    for (const { name, from } of inputs.reads)
      await inheritSecrets(target.client, refOf(from), outputs.get(name) ?? null, { mask: inputs.mask, signal });
    const desired = await inputs.desiredState(outputs, target.client);
    if (isAwaited || apps.some(({ needs }) => needs.includes(app.name))) desired.policy.wait = true;
    const crds = upcoming?.filter((resource) => isCrd(identityOf(resource))) ?? [];
    const { onEvent } = new Reporter(options, target.name, app.name);
    const plan = await planInstall(target.client, desired, {
      ...{ signal, evaluators, mask: inputs.mask, upcoming },
      onEvent: (event) => event.type === 'warning' && onEvent(event),
      renderChart: (request, context) => {
        const cluster = lookups ? this.#remembering(request.cluster, lookups) : request.cluster;
        return renders.render({ ...request, cluster, crds: [...crds, ...(request.crds ?? [])] }, context);
      },
    });
    // A first install alone skips the server's dry runs, which the diff makes. Here other apps would be written first.
    const diffs = plan.changes.length > 0 ? await plan.diff() : [];
    return { ...plan, diff: async () => diffs };
  }

  #remembering(read: ClusterReader, lookups: Set<string>): ClusterReader {
    return (path, accept) => {
      if (namesObjects(path)) {
        lookups.add(path);
        return read(path, accept);
      }
      const answer = this.#answers.get(`${accept} ${path}`) ?? read(path, accept);
      this.#answers.set(`${accept} ${path}`, answer);
      return answer;
    };
  }
}

/** Whether the server has refused a dry run for the lack of an object that is about to be made, such as a pod's account. */
function isMissedIn(error: unknown, { key, action }: Change): boolean {
  if (action !== 'create' || !(error instanceof StrakeError)) return false;
  const { kind, name } = parseKey(key);
  return [error.message, ...error.details].some(
    (line) =>
      /not found|was found|not exist/.test(line) &&
      line.toLowerCase().includes(kind.toLowerCase()) &&
      line.split(/[^\w.-]+/).includes(name),
  );
}

export function namespaceNamed(name: string): Resource {
  return { apiVersion: 'v1', kind: builtin.namespace.kind, metadata: { name } };
}

/** The CRDs and Namespaces that a plan writes, which count as there for the apps that need its app. */
export function broughtBy({ manifests, prerequisites, changes }: Plan): Resource[] {
  const written = new Set(changes.flatMap(({ key, action }) => (action === 'delete' ? [] : nameOf(parseKey(key)))));
  return [...prerequisites, ...manifests]
    .map(({ resource }) => resource)
    .filter((resource) => {
      const identity = { ...identityOf(resource), namespace: '' };
      return (isCrd(identity) || resource.kind === 'Namespace') && written.has(nameOf(identity));
    });
}
