// The health of an app that is deployed already: how it stands, waiting for it, and watching it through a soak.
import { setMaxListeners } from 'node:events';
import { formatDuration, StrakeError, sleep } from '../../base/index.ts';
import {
  type AppRef,
  type DeployEvent,
  type Evaluators,
  isWaitedFor,
  liveObjectsOf,
  type ObservedApp,
  observeApp,
  readApp,
  reportHealth,
  type StoredRecord,
  WatchFeed,
} from '../../deploy/index.ts';
import { assess, isFaulty, needsAssessing } from '../../health/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { identityOf, type Key, keyOf, nameOf, parseKey, splitApiVersion } from '../../manifest/index.ts';
import type { Mask } from '../../mask/index.ts';

export const defaultTimeoutMs = 5 * 60_000;
const recheckMs = 2000;

interface Callbacks {
  signal: AbortSignal;
  mask: Mask;
  evaluators?: Evaluators;
}

/** One object that is not healthy. `faulty`: something has gone wrong, as opposed to taking its time. */
export interface Problem {
  key: Key;
  cause: string;
  details: string[];
  faulty: boolean;
  /** Waiting is of no use. */
  fatal: boolean;
}

/** The worst comes first. What a deploy does not wait for is no problem here either. */
export async function examine(
  client: KubeClient,
  record: Pick<StoredRecord, 'head' | 'entries' | 'config'>,
  callbacks: Callbacks,
): Promise<ObservedApp & { problems: Problem[] }> {
  const observed = await observeApp(client, record, callbacks);
  const members = observed.members.filter((member) => member.state !== 'present' || isWaitedFor(member.live));
  const reports = await reportHealth(client, members, observed.rules, callbacks.signal);
  const problems = reports.flatMap(({ key, health, explanation }): Problem | [] => {
    if (health.state === 'ready' || health.state === 'idle') return [];
    const fatal = health.state !== 'waiting' && health.state !== 'unknown';
    const faulty = fatal || Boolean(explanation?.faulty) || (health.state === 'waiting' && isFaulty(health));
    return { key, cause: health.cause, details: explanation?.details ?? [], faulty, fatal };
  });
  const rank = ({ fatal, faulty }: Problem) => Number(fatal) + Number(faulty);
  return { ...observed, members, problems: callbacks.mask.fields(problems.sort((a, b) => rank(b) - rank(a))) };
}

export const describeProblem = ({ key, cause }: Problem) => `${nameOf(parseKey(key))}: ${cause}`;

function unhealthy(app: AppRef, message: string, problems: readonly Problem[]): StrakeError {
  return new StrakeError(message, {
    code: 'unhealthy',
    details: problems.slice(0, 5).flatMap((one) => [describeProblem(one), ...one.details.map((line) => `  ${line}`)]),
    waysOn: [`strake why -a ${app.name} -n ${app.namespace} shows how it stands`],
  });
}

export async function awaitHealthy(
  client: KubeClient,
  app: AppRef,
  options: Callbacks & { timeoutMs?: number; onEvent(event: DeployEvent): void },
): Promise<{ outcome: 'unchanged'; revision: number | undefined }> {
  const { signal, onEvent, timeoutMs = defaultTimeoutMs } = options;
  const since = Date.now();
  let awaited: Problem[] = [];
  for (; ; await sleep(recheckMs, signal)) {
    const record = await readApp(client, app, signal);
    const { problems } = await examine(client, record, options);
    for (const { key } of awaited) if (!problems.some((one) => one.key === key)) onEvent({ type: 'ready', key });
    if (!problems[0]) return { outcome: 'unchanged', revision: record.head.revisions.at(-1)?.number };
    if (problems[0].fatal || Date.now() - since >= timeoutMs) throw unhealthy(app, 'it is not healthy', problems);
    for (const { key, cause, details } of problems) onEvent({ type: 'waiting', key, since, cause, details });
    awaited = problems;
  }
}

/**
 * Watches an app until `signal` aborts, and throws if something goes wrong with it. `onSteady` is told whether it is
 * healthy, at first and at each change: an app that only takes its time, as when it scales up, has not failed.
 */
export async function watchHealth(
  client: KubeClient,
  app: AppRef,
  options: Callbacks & { timeoutMs?: number; onSteady(problem: Problem | undefined): void },
): Promise<never> {
  const { signal, onSteady, timeoutMs = defaultTimeoutMs } = options;
  let firstTrouble: number | undefined;
  for (;;) {
    const record = await readApp(client, app, signal);
    const { problems, ...observed } = await examine(client, record, options);
    const [worst] = problems;
    if (worst) firstTrouble ??= Date.now();
    if (worst?.faulty) throw unhealthy(app, 'it has not stayed healthy through the soak', problems);
    if (worst && Date.now() - (firstTrouble ?? 0) >= timeoutMs)
      throw unhealthy(app, `it has not settled within ${formatDuration(timeoutMs)} during the soak`, problems);
    onSteady(worst);
    if (!worst) await untilDisturbed(client, record.head.id, observed, signal);
    await sleep(worst ? recheckMs : recheckMs / 10, signal);
  }
}

/** Resolves when an object whose health is judged is gone, or is no longer healthy. */
async function untilDisturbed(client: KubeClient, appId: string, { members, rules }: ObservedApp, signal: AbortSignal) {
  const discovery = await client.discover({ signal });
  const feed = new WatchFeed(client);
  const disturbed = new AbortController();
  const either = AbortSignal.any([signal, disturbed.signal]);
  setMaxListeners(0, either);
  const own = members.filter(({ entry }) => entry.tenure !== 'shared');
  for (const object of liveObjectsOf(own).filter((live) => needsAssessing(live, rules))) {
    const type = discovery.find(identityOf(object), splitApiVersion(object.apiVersion).version);
    const onState = async (live: typeof object | undefined) => {
      const verdict = live && (await assess(live, rules).catch(() => undefined));
      if (verdict?.state !== 'ready' && verdict?.state !== 'idle') disturbed.abort();
    };
    if (type) feed.follow({ key: keyOf(identityOf(object)), type, appId }, { onState, onError() {} }, either);
  }
  await sleep(2 ** 31 - 1, either).catch(() => {});
  feed.close();
}

/** For the end of a soak, since not every object is watched. */
export async function assertHealthy(client: KubeClient, app: AppRef, callbacks: Callbacks): Promise<void> {
  const { problems } = await examine(client, await readApp(client, app, callbacks.signal), callbacks);
  if (problems[0]?.faulty) throw unhealthy(app, 'it has not stayed healthy through the soak', problems);
}
