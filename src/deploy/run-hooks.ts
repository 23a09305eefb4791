// Runs hooks outside any deploy, as a chart's tests are run. It leaves the app's record alone, and takes no lease.
import { defaultHealthRules } from '../health/index.ts';
import type { Discovery, KubeClient } from '../kube/index.ts';
import type { Resource } from '../manifest/index.ts';
import { Mask } from '../mask/index.ts';
import { recordedConfig } from './config/config.ts';
import { passThroughGate } from './destruction/plan.ts';
import { Composer } from './execute/composer.ts';
import { Execution } from './execute/execute.ts';
import { type BeforeCleanup, Hooks } from './execute/perform-hooks.ts';
import { withDiscovery } from './observe.ts';
import type { RunOptions } from './options.ts';
import { order } from './order/order.ts';
import { tasksOf } from './order/task.ts';
import type { Hook } from './phases.ts';
import { placePhases, planPhases } from './plan/phases.ts';
import { isHook } from './plan/step.ts';
import { place } from './prepare/place.ts';
import { Types } from './prepare/types.ts';
import { type AppRecord, newRecord } from './record/record.ts';
import { checkRights } from './rights/check.ts';
import { needsOf } from './rights/needs.ts';
import { addHistory, addObjects } from './secrets.ts';
import { Session } from './session.ts';
import { survey } from './survey.ts';

export interface HookOptions extends RunOptions {
  /** The app's, if it has one. */
  record: AppRecord | undefined;
  /** They run one at a time, up to the first that fails. */
  hooks: readonly Hook[];
  /** The hooks that Helm may have run, as `Kind/name`. */
  helmHooks: readonly string[];
  /** The app's objects, whose secrets a hook may print. */
  resources: readonly Resource[];
  defaultNamespace: string;
  beforeCleanup: BeforeCleanup;
}

export async function runHooks(client: KubeClient, options: HookOptions): Promise<void> {
  const { signal, emit, warn } = new Session(client, options);
  const { app, hooks, helmHooks, defaultNamespace, mask = new Mask() } = options;
  const fresh = newRecord(app);
  const record = { ...fresh, head: { ...fresh.head, id: options.record?.head.id ?? fresh.head.id } };
  const config = recordedConfig(options.record?.config ?? []);
  addObjects(mask, [...options.resources, ...hooks.map(({ resource }) => resource)], config);
  if (options.record) addHistory(mask, client, options.record);

  const phases = { before: hooks, helmHooks };
  const look = async (discovery: Discovery) => {
    const types = new Types(discovery, []);
    const context = { types, config, placement: { defaultNamespace }, appId: record.head.id, warn };
    const phased = placePhases((some) => place(some, context), phases);
    const wanted = phased.map(({ want: { key, type } }) => ({ key, type, needsBody: false }));
    return { types, phased, found: await survey(client, { record, discovery, wanted, signal }) };
  };
  const knowsKinds = (discovery: Discovery) => hooks.every(({ resource }) => new Types(discovery, []).find(resource));
  const { types, phased, found } = await withDiscovery(client, knowsKinds, look, signal);
  const state = { ...found, owner: record.head, config };
  const { steps } = await passThroughGate(planPhases(phased, state, phases), {
    client,
    state,
    consent: {},
    signal,
  });
  await checkRights(client, steps.flatMap(needsOf), [], signal);

  const rules = defaultHealthRules;
  const execution = new Execution({
    ...{ client, record, steps, rules, emit, signal },
    options: { ...options, phases },
    stored: undefined,
    recordless: true,
  });
  const loadPrevious = async () => undefined;
  const composer = new Composer({ client, owner: record.head, config, steps, repair: false, loadPrevious, warn });
  const runner = new Hooks({ ...execution.run, composer, config, types }, steps, rules, options.beforeCleanup);
  const tasks = tasksOf(steps);
  await execution.writer.open();
  await execution
    .perform(tasks, order(tasks, config), async ({ step }) => (isHook(step) ? runner.perform(step) : undefined))
    .finally(() => execution.writer.close());
}
