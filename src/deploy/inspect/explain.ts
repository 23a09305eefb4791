import { abortable, counted, formatDuration, mapConcurrently } from '../../base/index.ts';
import { assess, type Diagnosis, diagnose, type HealthRules } from '../../health/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { identityOf, type Key, keyOf, type LiveObject, parseKey } from '../../manifest/index.ts';
import { type Effort, glance, Reader } from './reader.ts';
import { findRelatives } from './relatives.ts';

/** Why one object is not healthy. */
export interface Explanation extends Diagnosis {
  key: Key;
  /** The last lines of the log of the container at fault. */
  log: string[];
  /** Everything but the cause, as lines to print under it: since when, the last event, the log, what went unread. */
  details: string[];
}

const logLines = 10;
const logLineLength = 500;

/**
 * Follows each unhealthy object down to its cause; healthy ones are left out. The number of requests is bounded, and a
 * missing right only makes an explanation poorer.
 */
export async function explain(
  client: KubeClient,
  objects: readonly LiveObject[],
  rules: HealthRules,
  signal: AbortSignal,
  effort: Effort = glance,
): Promise<Explanation[]> {
  const verdicts = await abortable(Promise.all(objects.map((object) => assess(object, rules))), signal);
  const unhealthy = objects.filter((_, index) => verdicts[index]?.state !== 'ready');
  const reader = new Reader(client, signal, effort);
  const family = await findRelatives(reader, unhealthy);
  const diagnoses = await Promise.all(unhealthy.map((object) => diagnose(object, { family, events: [] }, rules)));
  const outlines = unhealthy.flatMap((object, index) => {
    const outline = diagnoses[index];
    return outline ? { object, outline } : [];
  });
  const worstFirst = outlines.toSorted((a, b) => Number(b.outline.faulty) - Number(a.outline.faulty));
  const looked = new Set(worstFirst.slice(0, effort.explanations));

  return mapConcurrently(outlines, 8, async (each) => {
    const { object, outline } = each;
    const own = new Reader(client, signal, effort);
    const [events, log] = looked.has(each)
      ? await Promise.all([eventsOf(own, outline), logOf(own, outline)])
      : [[], []];
    const diagnosis = (await diagnose(object, { family, events }, rules)) ?? outline;
    const details = [...detailsOf(diagnosis, log, client.serverTime()), ...reader.gaps, ...own.gaps];
    return { key: keyOf(identityOf(object)), ...diagnosis, log, details };
  });
}

function eventsOf(reader: Reader, { culprit }: Diagnosis): Promise<LiveObject[]> {
  const { namespace, kind, name } = parseKey(culprit);
  const fieldSelector = `involvedObject.kind=${kind},involvedObject.name=${name.replace(/[\\,=]/g, '\\$&')}`;
  // Events about a cluster-scoped object are kept in `default`.
  return reader.list({ group: '', kind: 'Event' }, { namespace: namespace || 'default', fieldSelector });
}

async function logOf(reader: Reader, { culprit, container }: Diagnosis): Promise<string[]> {
  if (!container?.log) return [];
  const { namespace, name } = parseKey(culprit);
  return reader.attempt(`the log of pod ${name}`, async (lines: string[]) => {
    const patience = AbortSignal.timeout(reader.effort.logMs);
    const signal = AbortSignal.any([reader.signal, patience]);
    const options = { container: container.name, previous: container.log === 'previous', tailLines: logLines, signal };
    try {
      for await (const line of reader.client.logs({ namespace, name }, options))
        lines.push(line.length > logLineLength ? `${line.slice(0, logLineLength)}…` : line);
    } catch (error) {
      if (!patience.aborted) throw error;
      reader.gaps.add(`the log of pod ${name} did not come in time`);
    }
  });
}

function detailsOf(
  { cause, symptom, since, container, event, otherPods }: Diagnosis,
  log: readonly string[],
  now: number,
): string[] {
  const ago = (time: string) => formatDuration(now - Date.parse(time));
  const details: string[] = [];
  const restarts = container?.restarts ? `, with ${counted(container.restarts, 'restart')}` : '';
  if (since) details.push(`for ${ago(since)}, since ${since}${restarts}`);
  const others = otherPods > 0 ? `; ${counted(otherPods, 'other pod is', 'other pods are')} not ready either` : '';
  if (!cause.includes(symptom)) details.push(symptom + others);
  if (event) {
    const times = event.count > 1 ? `, ${event.count} times` : '';
    details.push(
      `last ${event.warning ? 'warning' : 'event'} (${ago(event.time)} ago${times}): ${event.reason}: ${event.message}`,
    );
  }
  if (log.length > 0) details.push(`last log lines of ${container?.name}:`, ...log.map((line) => `  ${line}`));
  return details;
}
