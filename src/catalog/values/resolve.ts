import { isObject, type JsonObject, valueAt } from '../../base/index.ts';

/** What a `$ref` points at. One that leads out of the schema, or nowhere, allows anything: nothing is ever fetched. */
export function referredTo(root: JsonObject, reference: string): JsonObject {
  const [fragment, ...pointer] = reference.split('/');
  if (fragment !== '#') return {};
  let target: unknown = root;
  for (const step of pointer) {
    target = valueAt(target, Array.isArray(target) ? Number(step) : step.replaceAll('~1', '/').replaceAll('~0', '~'));
  }
  return isObject(target) ? target : {};
}
