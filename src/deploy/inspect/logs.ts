import { setMaxListeners } from 'node:events';
import { mapConcurrently } from '../../base/index.ts';
import { builtin, type KubeClient } from '../../kube/index.ts';
import { type LiveObject, parseKey } from '../../manifest/index.ts';
import { isCustomResource, isWorkload } from '../kinds.ts';
import type { AppRecord } from '../record/record.ts';
import { hasStampOf } from '../stamp.ts';
import { ContainerLog, type ContainerRun, type LogEvent, type LogSource, runsOf } from './container-log.ts';
import { Lineage } from './lineage.ts';

export interface LogsOptions {
  record: AppRecord;
  /** Which objects' pods count; by default, those with the record's stamp. */
  isOwn?(object: LiveObject): boolean;
  wantsPod(pod: LiveObject): boolean;
  wantsContainer(name: string, pod: LiveObject): boolean;
  /** How many of each container's earlier lines to give; all by default. */
  lines?: number;
  signal: AbortSignal;
  emit(event: LogEvent): void;
}

const parallelReads = 8;

/** Where the app can have pods. */
function namespacesOf({ head, entries }: AppRecord): string[] {
  const makers = [...entries.keys()].map(parseKey).filter((each) => isWorkload(each) || isCustomResource(each));
  return [...new Set([head.app.namespace, ...makers.map(({ namespace }) => namespace)])].filter(Boolean);
}

function lineageOf(client: KubeClient, { record, isOwn }: LogsOptions, signal: AbortSignal): Lineage {
  return new Lineage(client, isOwn ?? ((object) => hasStampOf(object, record.head)), signal);
}

function sourceOf({ metadata }: LiveObject, container: string): LogSource {
  return { namespace: metadata.namespace ?? '', pod: metadata.name, container };
}

async function wantedPods(pods: readonly LiveObject[], lineage: Lineage, options: LogsOptions): Promise<LiveObject[]> {
  const named = pods.filter(options.wantsPod);
  const included = await mapConcurrently(named, parallelReads, (pod) => lineage.includes(pod));
  return named.filter((_, index) => included[index]);
}

function wantedRuns(pod: LiveObject, options: LogsOptions): ContainerRun[] {
  return runsOf(pod).filter(({ container }) => options.wantsContainer(container, pod));
}

/** Gives the logs as they stand, one container after another, and returns how many containers have one. */
export async function readLogs(client: KubeClient, options: LogsOptions): Promise<number> {
  const { signal, lines, emit } = options;
  const list = (namespace: string) => client.list(builtin.pod, { namespace, signal });
  const listed = (await mapConcurrently(namespacesOf(options.record), parallelReads, list)).flat();
  const pods = await wantedPods(listed, lineageOf(client, options, signal), options);
  const wanted = pods.flatMap((pod) => wantedRuns(pod, options).map(({ container }) => sourceOf(pod, container)));

  if (lines === undefined) {
    // Whole logs can be of any size, so they are passed on as they come.
    for (const source of wanted) await new ContainerLog({ client, signal, emit }, source, lines).read(false);
  } else {
    const tails = await mapConcurrently(wanted, parallelReads, async (source) => {
      const events: LogEvent[] = [];
      await new ContainerLog({ client, signal, emit: (event) => events.push(event) }, source, lines).read(false);
      return events;
    });
    for (const event of tails.flat()) emit(event);
  }
  return wanted.length;
}

/** Gives lines as they are written, of later pods and runs too. Ends only by throwing, as when the signal aborts. */
export async function followLogs(
  client: KubeClient,
  options: LogsOptions & { onInterrupted(cause: string): void },
): Promise<void> {
  const failure = new AbortController();
  const signal = AbortSignal.any([options.signal, failure.signal]);
  setMaxListeners(0, signal);
  const fail = (error: unknown) => failure.abort(error);
  const lineage = lineageOf(client, options, signal);
  const context = { client, signal, emit: options.emit };

  const followNamespace = async (namespace: string) => {
    const logsByPod = new Map<string, Map<string, ContainerLog>>();
    const forget = (uid: string) => {
      for (const log of logsByPod.get(uid)?.values() ?? []) log.follow(undefined).catch(fail);
      logsByPod.delete(uid);
    };
    // Only containers that were running at the start are cut to their last lines. Later ones are shown whole.
    let tailLines = options.lines;
    for await (const event of client.watch(builtin.pod, { namespace, signal })) {
      if (event.type === 'interrupted') options.onInterrupted(event.cause);
      else if (event.type === 'deleted') forget(event.object.metadata.uid);
      else {
        const pods = event.type === 'listed' ? event.objects : [event.object];
        if (event.type === 'listed') {
          const present = new Set(pods.map(({ metadata }) => metadata.uid));
          for (const uid of logsByPod.keys()) if (!present.has(uid)) forget(uid);
        }
        for (const pod of await wantedPods(pods, lineage, options)) {
          const logs = logsByPod.get(pod.metadata.uid) ?? new Map<string, ContainerLog>();
          logsByPod.set(pod.metadata.uid, logs);
          for (const run of wantedRuns(pod, options)) {
            const log = logs.get(run.container) ?? new ContainerLog(context, sourceOf(pod, run.container), tailLines);
            logs.set(run.container, log);
            log.follow(run).catch(fail);
          }
        }
        tailLines = undefined;
      }
    }
  };

  await Promise.all(namespacesOf(options.record).map((namespace) => followNamespace(namespace).catch(fail)));
  signal.throwIfAborted();
}
