// Readers for the conventions that the status of most kinds shares.
import { type Json, type JsonObject, numberAt, objectsAt, stringAt, valueAt } from '../base/index.ts';
import type { Resource } from '../manifest/index.ts';
import { type Verdict, waiting } from './verdict.ts';

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  severity?: string;
  observedGeneration?: number;
  lastTransitionTime?: string;
}

export function conditionsOf(object: Resource): Condition[] {
  return conditionsIn(valueAt(object, 'status'));
}

/** The conditions of a status, or of a part of one, such as a listener's. */
export function conditionsIn(holder: Json | undefined): Condition[] {
  return objectsAt(holder, 'conditions').map((condition) => ({
    type: stringAt(condition, 'type') ?? '',
    status: truthOf(condition.status),
    reason: stringAt(condition, 'reason'),
    message: stringAt(condition, 'message'),
    severity: stringAt(condition, 'severity'),
    observedGeneration: integerOf(condition.observedGeneration),
    lastTransitionTime: stringAt(condition, 'lastTransitionTime'),
  }));
}

/** Some operators write a condition's status as a boolean, or in lower case. */
function truthOf(status: Json | undefined): string {
  if (status === true || status === 'true') return 'True';
  if (status === false || status === 'false') return 'False';
  return typeof status === 'string' ? status : '';
}

/** Some operators write a generation as text. */
export function integerOf(value: Json | undefined): number | undefined {
  if (typeof value === 'string') return /^\d+$/.test(value) ? Number(value) : undefined;
  return typeof value === 'number' ? value : undefined;
}

/** The condition of a type; with `status`, only while it has that status. */
export function conditionOf(object: Resource, type: string, status?: 'True' | 'False'): Condition | undefined {
  return conditionsOf(object).find((each) => each.type === type && (!status || each.status === status));
}

const maxQuoteLength = 400;

/** Someone else's text, cut down to one line of a cause. */
export function oneLine(text: string): string {
  const line = text.trim().replace(/\s+/g, ' ');
  return line.length > maxQuoteLength ? `${line.slice(0, maxQuoteLength)}…` : line;
}

/** `text (Reason): message`, from a condition, a container's state or anything else that has the two. */
export function because(text: string, source: Pick<Condition, 'reason' | 'message'> | JsonObject | undefined): string {
  const reason = stringAt(source, 'reason');
  const message = stringAt(source, 'message');
  return `${text}${reason ? ` (${oneLine(reason)})` : ''}${message?.trim() ? `: ${oneLine(message)}` : ''}`;
}

export function describeCondition(condition: Condition): string {
  return because(`${condition.type} is ${condition.status || 'not set'}`, condition);
}

/** A counter of the status. The server leaves zeros out. */
export function countOf(object: Resource, field: string): number {
  return numberAt(object, 'status', field) ?? 0;
}

/** A wait while the status is of an earlier spec. Nothing else in the status means anything until then. */
export function untilObserved(object: Resource, observed = countOf(object, 'observedGeneration')): Verdict | undefined {
  const { generation = 0 } = object.metadata;
  return observed < generation ? waiting(`its controller has not yet seen generation ${generation}`) : undefined;
}

/** As `untilObserved`, for a controller that need not say which generation it has seen. */
export function untilObservedIfTold(object: Resource): Verdict | undefined {
  const observed = integerOf(valueAt(object, 'status', 'observedGeneration'));
  return observed === undefined ? undefined : untilObserved(object, observed);
}

/** A wait while a condition says that it is of an earlier spec. */
export function untilCurrent(object: Resource, condition: Condition | undefined): Verdict | undefined {
  return condition?.observedGeneration ? untilObserved(object, condition.observedGeneration) : undefined;
}

export const unreported = waiting('its controller has not yet reported a status');

export function hasStatus(object: Resource): boolean {
  const isFilled = (value: Json | undefined): boolean =>
    typeof value === 'object' && value ? Object.values(value).some(isFilled) : (value ?? '') !== '';
  return isFilled(valueAt(object, 'status'));
}
