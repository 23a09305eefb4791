// The general rule, for a custom resource whose kind has none of its own.
import { type JsonObject, numberAt, objectAt, objectsAt } from '../../base/index.ts';
import type { Resource } from '../../manifest/index.ts';
import { conditionsIn, conditionsOf, hasStatus, unreported, untilObservedIfTold } from '../status.ts';
import { ready, type Verdict, waiting, worstOf } from '../verdict.ts';
import { attachmentHealth } from './attachments.ts';
import { besideSuccess, conditionsHealth, summaryTypes } from './conditions.ts';
import type { StatusPromise } from './definition.ts';
import { errorHealth, flagHealth, hasPhase, phaseHealth, replicaHealth } from './fields.ts';
import { meaningOfType } from './words.ts';

/** Undefined where the status holds nothing that is known to be a verdict. */
export function conventionalHealth(object: Resource): Verdict | undefined {
  const pending = untilObservedIfTold(object);
  if (pending) return pending;
  const status = objectAt(object, 'status') ?? {};
  // What is scaled to zero on purpose has nothing to make available.
  const isEmpty = numberAt(object, 'spec', 'replicas') === 0 && status.replicas === 0;
  const conditions = conditionsOf(object).filter(({ type }) => !(isEmpty && type === 'Available'));
  const hasSummary = conditions.some(({ type }) => summaryTypes.includes(type));
  const readiness = conditions.findLast(({ type }) => type === 'Ready');
  // An operator that ties `Ready` to a generation keeps it current, and may use a phase for something else.
  const isSettled = readiness?.status === 'True' && readiness.observedGeneration;
  const phase = isSettled ? undefined : phaseHealth(object, status, hasSummary);
  const verdicts = [conditionsHealth(object, phase?.state === 'ready' ? besideSuccess(conditions) : conditions), phase];
  if (!readiness) verdicts.push(attachmentHealth(object), flagHealth(status), replicaHealth(object, status));
  if (!hasSummary) verdicts.push(partsHealth(object, status));
  // An error that is left from an earlier attempt does not outweigh a success.
  if (!verdicts.some((verdict) => verdict?.state === 'ready')) verdicts.push(errorHealth(status));
  const given = verdicts.filter((verdict) => verdict !== undefined);
  return given.length > 0 ? worstOf(given) : undefined;
}

/** The conditions of the items of a list, such as one for each node or router. They can only hold an object back. */
function partsHealth(object: Resource, status: JsonObject): Verdict | undefined {
  const lists = Object.keys(status).filter((field) => !/history/i.test(field));
  const parts = lists.flatMap((field) => objectsAt(status, field));
  const verdict = worstOf(parts.flatMap((part) => conditionsHealth(object, conditionsIn(part)) ?? []));
  return verdict.state === 'waiting' ? verdict : undefined;
}

/** Whether the status is too empty, or its conditions too strange, to be judged without the CRD. */
export function isInconclusive(object: Resource): boolean {
  const conditions = conditionsOf(object);
  const isStrange = conditions.length > 0 && !conditions.some(({ type }) => meaningOfType(type));
  return !hasStatus(object) || (isStrange && !conventionalHealth(object));
}

/** Whether the status still lacks what the CRD promises. */
export function promiseHealth(object: Resource, promise: StatusPromise | undefined): Verdict {
  if (!promise) return ready;
  if (!hasStatus(object)) return unreported;
  const conditions = conditionsOf(object);
  if (promise.condition && !conditions.some(({ type }) => type === promise.condition))
    return waiting(`${promise.condition} is not yet reported`);
  const isKept = conditions.length > 0 || hasPhase(objectAt(object, 'status') ?? {}) || conventionalHealth(object);
  return promise.shown && !isKept ? waiting('its controller has not yet reported how it stands') : ready;
}
