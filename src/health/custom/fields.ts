// The usual conventions for the fields of a status, read with no knowledge of the kind.
import { counted, isObject, type Json, type JsonObject, numberAt, stringAt, valueAt } from '../../base/index.ts';
import type { Resource } from '../../manifest/index.ts';
import { oneLine } from '../status.ts';
import { faulty, idle, ready, type Verdict, waiting, worstOf } from '../verdict.ts';
import { meaningOfPhase } from './words.ts';

const mainPhase = /^(phase|state|status|health)$/i;
const otherPhase = /^(?!desired|target|previous|last)\w+(Phase|State|Status|Health|Result)$/;
const messageFields = ['message', 'errorMessage', 'failureMessage', 'failureReason', 'error', 'reason', 'description'];
const errorFields = ['error', 'errorMessage', 'errMsg', 'failureMessage', 'validationErrors'];

export function namesPhase(field: string): boolean {
  return mainPhase.test(field) || otherPhase.test(field);
}

/** Text, a list of texts, or an object with a message. */
export function textOf(value: Json | undefined): string | undefined {
  if (Array.isArray(value)) return value.flatMap((item) => textOf(item) ?? []).join('; ') || undefined;
  const text = isObject(value) ? value.message : value;
  return typeof text === 'string' ? oneLine(text) || undefined : undefined;
}

/** `fact`, followed by what the operator wrote beside it. */
export function withMessage(fact: string, holder: Json | undefined): string {
  const message = messageFields.map((field) => textOf(valueAt(holder, field))).find(Boolean);
  return message && !fact.includes(message) ? `${fact}: ${message}` : fact;
}

interface Phase {
  name: string;
  value: string;
  holder: JsonObject;
}

function phasesIn(status: JsonObject, names: RegExp): Phase[] {
  return Object.entries(status).flatMap(([name, value]): Phase[] => {
    if (!names.test(name)) return [];
    if (typeof value === 'string') return [{ name, value, holder: status }];
    if (!isObject(value)) return [];
    return Object.entries(value).flatMap(([inner, text]) =>
      mainPhase.test(inner) && typeof text === 'string' ? { name: `${name}.${inner}`, value: text, holder: value } : [],
    );
  });
}

/** Undefined where no phase is given, or none in known words. A field such as `backupStatus` is the last resort. */
export function phaseHealth(object: Resource, status: JsonObject, hasSummary: boolean): Verdict | undefined {
  const judge = (names: RegExp) => {
    const verdicts = phasesIn(status, names).flatMap((phase) => verdictOf(phase, object) ?? []);
    return verdicts.length > 0 ? worstOf(verdicts) : undefined;
  };
  return judge(mainPhase) ?? (hasSummary ? undefined : judge(otherPhase));
}

export function hasPhase(status: JsonObject): boolean {
  return [mainPhase, otherPhase].some((names) => phasesIn(status, names).some(({ value }) => value));
}

function verdictOf({ name, value, holder }: Phase, object: Resource): Verdict | undefined {
  const cause = withMessage(`${name} is ${oneLine(value)}`, holder);
  const meaning = meaningOfPhase(value);
  if (meaning === 'success') return ready;
  if (meaning === 'trouble') return faulty(cause);
  if (meaning === 'rest' && holdsText(valueAt(object, 'spec'), value, 2)) return idle(`${cause}, as its spec asks`);
  return meaning && waiting(cause);
}

function holdsText(value: Json | undefined, text: string, depth: number): boolean {
  if (!isObject(value)) return value === text;
  return depth > 0 && Object.values(value).some((member) => holdsText(member, text, depth - 1));
}

export function flagHealth(status: JsonObject): Verdict | undefined {
  const name = ['ready', 'readyToUse', 'available', 'healthy'].find((field) =>
    /^(true|false)$/i.test(flag(status, field)),
  );
  if (!name) return undefined;
  return flag(status, name).toLowerCase() === 'true' ? ready : waiting(withMessage(`${name} is false`, status));
}

function flag(status: JsonObject, field: string): string {
  return typeof status[field] === 'boolean' ? String(status[field]) : (stringAt(status, field) ?? '');
}

export function errorHealth(status: JsonObject): Verdict | undefined {
  const error = errorFields.map((field) => textOf(status[field])).find(Boolean);
  return error ? faulty(`it reports an error: ${error}`) : undefined;
}

const replicaCounters = [
  ['updatedReplicas', 'updated'],
  ['readyReplicas', 'ready'],
  ['availableReplicas', 'available'],
  ['numberReady', 'ready'],
] as const;

/** A counter that is absent may be zero, or may be one that the kind does not have, so it says nothing. */
export function replicaHealth(object: Resource, status: JsonObject): Verdict | undefined {
  const wanted =
    numberAt(status, 'desiredReplicas') ??
    numberAt(status, 'desiredNumberScheduled') ??
    numberAt(object, 'spec', 'replicas') ??
    numberAt(status, 'replicas') ??
    0;
  for (const [field, adjective] of replicaCounters) {
    const count = numberAt(status, field) ?? wanted;
    if (count < wanted) return waiting(`${count} of ${counted(wanted, 'replica')} ${adjective}`);
  }
  return undefined;
}
