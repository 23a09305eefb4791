// Gateway API's convention: a route or a policy has a status of its own for each Gateway that it is attached to.
import { isObject, type JsonObject, objectAt, objectsAt, stringAt, valueAt } from '../../base/index.ts';
import type { Resource } from '../../manifest/index.ts';
import { conditionsIn, describeCondition, untilCurrent } from '../status.ts';
import { faulty, ready, type Verdict, waiting, worstOf } from '../verdict.ts';

/** Undefined for an object that has neither `status.parents` nor `status.ancestors`. */
export function attachmentHealth(object: Resource): Verdict | undefined {
  const lists = ['parents', 'ancestors'].map((field) => valueAt(object, 'status', field));
  const entries = lists.find(Array.isArray);
  if (!entries?.every((entry) => isObject(entry) && referenceOf(entry))) return undefined;
  if (entries.length === 0) return waiting('no controller has yet accepted it');
  return worstOf(entries.filter(isObject).map((entry) => entryHealth(object, entry)));
}

/** A route with no parent has nothing to wait for. An entry for a parent that has left the spec may linger, and does not count. */
export function routeHealth(route: Resource): Verdict {
  const parents = objectsAt(route, 'spec', 'parentRefs');
  const verdicts = parents.flatMap((parent) => {
    const entries = objectsAt(route, 'status', 'parents').filter((entry) => isAbout(entry, parent, route));
    if (entries.length === 0) return waiting(`${nameOfParent(parent)} has not yet accepted it`);
    // So may the entry of a controller that no longer serves the parent.
    const current = entries.filter((entry) => !untilEntryCurrent(route, entry));
    return (current.length > 0 ? current : entries).map((entry) => entryHealth(route, entry));
  });
  return worstOf(verdicts);
}

export function listenerHealth(gateway: Resource): Verdict {
  const listeners = objectsAt(gateway, 'status', 'listeners');
  return worstOf(
    listeners.map((listener) => {
      const isOld = conditionsIn(listener).some(({ type, status }) => type === 'Ready' && status === 'True');
      return partHealth(`listener ${stringAt(listener, 'name')}`, listener, isOld ? 'Ready' : 'Programmed');
    }),
  );
}

function referenceOf(entry: JsonObject): JsonObject | undefined {
  return objectAt(entry, 'parentRef') ?? objectAt(entry, 'ancestorRef');
}

function nameOfParent(reference: JsonObject | undefined): string {
  return `${stringAt(reference, 'kind') ?? 'Gateway'} ${stringAt(reference, 'name')}`;
}

/** A controller may fill in, or leave out, whatever has a default. */
function isAbout(entry: JsonObject, parent: JsonObject, route: Resource): boolean {
  const [reported, wanted] = [referenceOf(entry), parent].map(
    (reference): JsonObject => ({ kind: 'Gateway', namespace: route.metadata.namespace, ...reference }),
  );
  return ['kind', 'namespace', 'name', 'sectionName', 'port'].every(
    (field) => !reported?.[field] || !wanted?.[field] || reported[field] === wanted[field],
  );
}

function untilEntryCurrent(object: Resource, entry: JsonObject): Verdict | undefined {
  return conditionsIn(entry)
    .map((condition) => untilCurrent(object, condition))
    .find(Boolean);
}

function entryHealth(object: Resource, entry: JsonObject): Verdict {
  return untilEntryCurrent(object, entry) ?? partHealth(nameOfParent(referenceOf(entry)), entry, 'Accepted');
}

function partHealth(name: string, part: JsonObject, required: string): Verdict {
  const conditions = conditionsIn(part);
  const [unmet] = ['Accepted', 'ResolvedRefs', 'Programmed'].flatMap((expected) =>
    conditions.filter(({ type, status }) => type === expected && status !== 'True'),
  );
  if (!unmet)
    return conditions.some(({ type }) => type === required)
      ? ready
      : waiting(`${name}: ${required} is not yet reported`);
  const isRefusal = unmet.status === 'False' && unmet.type !== 'Programmed';
  return (isRefusal ? faulty : waiting)(`${name}: ${describeCondition(unmet)}`);
}
