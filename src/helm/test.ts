// A chart's tests, run as `helm test` runs them.
import { mapConcurrently, messageOf, objectAt, objectsAt, StrakeError, stringAt } from '../base/index.ts';
import { fieldManager, findRecord, type HookRun, type RunPolicy, runHooks } from '../deploy/index.ts';
import { builtin, hasStatus, type KubeClient } from '../kube/index.ts';
import type { LiveObject } from '../manifest/index.ts';
import { Mask } from '../mask/index.ts';
import type { ChartHook } from '../render/index.ts';
import { decodeRecord, encodeRecord, packToFit, secretNameOf } from './helm-record.ts';
import { lastRunOf } from './journal.ts';
import { hookNamesIn, hooksFor, manifestsIn } from './objects.ts';
import type { ReleaseName, ReleaseOptions } from './options.ts';
import { readRecords } from './records.ts';

export interface TestOptions extends Pick<ReleaseOptions, 'app' | 'release' | 'signal' | 'mask' | 'onEvent'> {
  policy?: Pick<RunPolicy, 'waitTimeoutMs' | 'objectTimeoutMs'>;
  /** By the names of the hooks. */
  filter?: { only?: readonly string[]; except?: readonly string[] };
  /** Reads the logs of the tests that pass too. */
  allLogs?: boolean;
  /** Told of each test that has run, whether or not the call then fails. */
  onResult?(result: TestResult): void;
}

export interface TestResult {
  name: string;
  kind: string;
  passed: boolean;
  durationMs: number;
  /** The last lines, masked. */
  logs: { pod: string; container: string; lines: string[] }[];
}

const logLines = 200;
const mostConflicts = 5;

/** Runs the tests of the latest revision, and notes their outcome in Helm's record. It throws at the first that fails. */
export async function testRelease(client: KubeClient, options: TestOptions): Promise<TestResult[]> {
  const { app, release, signal, policy = {}, mask = new Mask() } = options;
  const record = await findRecord(client, app, signal);
  const { history, latest, content, inSync, helmsHooks } = await readRecords(client, record, options);
  const rendered = inSync ? content?.rendered : latest && (await history.load(latest.version, signal));
  if (!latest || !rendered) {
    throw new StrakeError(`the Helm release ${release.namespace}/${release.name} is not installed`, {
      code: 'not-found',
    });
  }
  const tests = chosen(hooksFor(rendered, 'test'), options.filter);
  if (tests.size === 0) return [];

  const results: TestResult[] = [];
  const lastRuns = new Map<string, ChartHook['last_run']>();
  const beforeCleanup = async (runs: readonly (HookRun & { live?: LiveObject })[]) => {
    await mask.complete();
    for (const run of runs) {
      const { name = '', kind = '' } = tests.get(run.hook) ?? {};
      const logs = run.live && (options.allLogs || !run.succeeded) ? await logsOf(client, run.live, signal) : [];
      const result = mask.fields({ name, kind, passed: run.succeeded, durationMs: run.endedAt - run.startedAt, logs });
      lastRuns.set(`${kind}/${name}`, lastRunOf(run));
      results.push(result);
      options.onResult?.(result);
    }
  };
  const note = () => noteRuns(client, release, latest.version, lastRuns, signal);
  await runHooks(client, {
    ...options,
    ...{ policy, mask, record, beforeCleanup },
    hooks: [...tests.keys()],
    helmHooks: [...helmsHooks, ...hookNamesIn(rendered)],
    resources: manifestsIn(rendered).map(({ resource }) => resource),
    defaultNamespace: release.namespace,
  }).catch(async (error) => {
    // The test's failure matters more than one in noting it.
    await note().catch(() => {});
    throw error;
  });
  await note();
  return results;
}

/** A misspelt name must not make a gate pass by running nothing. */
function chosen<Key>(tests: Map<Key, ChartHook>, { only = [], except = [] }: TestOptions['filter'] = {}) {
  const names = new Set([...tests.values()].map(({ name }) => name));
  const unknown = only.find((name) => !names.has(name));
  if (unknown !== undefined) {
    throw new StrakeError(`the chart has no test named ${unknown}`, {
      code: 'not-found',
      waysOn: names.size > 0 ? [`choose among ${[...names].join(', ')}`] : [],
    });
  }
  const isChosen = (name: string) => !except.includes(name) && (only.length === 0 || only.includes(name));
  return new Map([...tests].filter(([, { name }]) => isChosen(name)));
}

/** Logs are a courtesy: one that cannot be read says why, and fails no test. */
async function logsOf(
  client: KubeClient,
  live: LiveObject,
  signal: AbortSignal | undefined,
): Promise<TestResult['logs']> {
  const { namespace, name } = live.metadata;
  const why = (error: unknown) => [`(the log cannot be read: ${messageOf(error)})`];
  const read = async (pod: string, container: string) => {
    const lines: string[] = [];
    for await (const line of client.logs({ namespace, name: pod }, { container, tailLines: logLines, signal }))
      lines.push(line);
    return lines;
  };
  try {
    const selector = live.kind === 'Job' ? objectAt(live, 'spec', 'selector', 'matchLabels') : undefined;
    const labels = selector && Object.fromEntries(Object.entries(selector).map(([key, value]) => [key, String(value)]));
    const pods = labels
      ? await client.list(builtin.pod, { namespace, labels, signal })
      : live.kind === 'Pod'
        ? [live]
        : [];
    const containers = pods.flatMap((pod) =>
      [...objectsAt(pod, 'spec', 'initContainers'), ...objectsAt(pod, 'spec', 'containers')].map((container) => ({
        pod: pod.metadata.name,
        container: stringAt(container, 'name') ?? '',
      })),
    );
    return await mapConcurrently(containers, 4, async (one) => ({
      ...one,
      lines: await read(one.pod, one.container).catch(why),
    }));
  } catch (error) {
    return [{ pod: name, container: '', lines: why(error) }];
  }
}

/** Tests hold no lease, so the record is read again and written only if no deploy has changed it in between. */
async function noteRuns(
  client: KubeClient,
  release: ReleaseName,
  version: number,
  lastRuns: ReadonlyMap<string, ChartHook['last_run']>,
  signal: AbortSignal | undefined,
): Promise<void> {
  for (let conflicts = 0; lastRuns.size > 0; conflicts++) {
    const secret = await client.get(builtin.secret, secretNameOf(release, version), { signal });
    if (!secret) return;
    const record = { ...decodeRecord(secret), ...release, version };
    const hooks = record.hooks?.map((hook) => ({
      ...hook,
      last_run: lastRuns.get(`${hook.kind}/${hook.name}`) ?? hook.last_run,
    }));
    const fitted = await packToFit({ ...record, hooks });
    const { metadata, ...body } = encodeRecord(fitted, {}, client.serverTime(), secret);
    const guarded = { ...body, metadata: { ...metadata, resourceVersion: secret.metadata.resourceVersion } };
    try {
      await client.replace(builtin.secret, guarded, { fieldManager, metadataOnly: true, signal });
      return;
    } catch (error) {
      if (!hasStatus(error, 409) || conflicts >= mostConflicts) throw error;
    }
  }
}
