export type Json = null | boolean | number | string | Json[] | JsonObject;

export interface JsonObject {
  [key: string]: Json | undefined;
}

/** Keys and list indexes, from the root of a value. */
export type JsonPath = readonly (string | number)[];

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value at a path, or undefined where the path leads nowhere. Inherited keys such as `constructor` are absent. */
export function valueAt(root: unknown, ...path: JsonPath): Json | undefined {
  let value = root as Json | undefined;
  for (const step of path) {
    if (typeof step === 'number') value = Array.isArray(value) ? value[step] : undefined;
    else value = isObject(value) && Object.hasOwn(value, step) ? value[step] : undefined;
  }
  return value;
}

export function stringAt(root: unknown, ...path: JsonPath): string | undefined {
  const value = valueAt(root, ...path);
  return typeof value === 'string' ? value : undefined;
}

export function numberAt(root: unknown, ...path: JsonPath): number | undefined {
  const value = valueAt(root, ...path);
  return typeof value === 'number' ? value : undefined;
}

export function objectAt(root: unknown, ...path: JsonPath): JsonObject | undefined {
  const value = valueAt(root, ...path);
  return isObject(value) ? value : undefined;
}

/** The objects of the list at a path; none where there is no list. */
export function objectsAt(root: unknown, ...path: JsonPath): JsonObject[] {
  const value = valueAt(root, ...path);
  return Array.isArray(value) ? value.filter(isObject) : [];
}

/** The strings of the list at a path; none where there is no list. */
export function stringsAt(root: unknown, ...path: JsonPath): string[] {
  const value = valueAt(root, ...path);
  return Array.isArray(value) ? value.filter((item) => typeof item === 'string') : [];
}

/** A user's value as text. `String` would throw on a map that has the key `toString`. */
export function asText(value: Json | undefined): string {
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

/** Sets a key that came from a user: plain assignment would take `__proto__` for the prototype. */
export function setKey(object: JsonObject, key: string, value: Json): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** JSON with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(',')}]`;
  if (!isObject(value)) return JSON.stringify(value ?? null);
  let members = '';
  for (const key of Object.keys(value).sort()) {
    if (value[key] !== undefined) members += `${members && ','}${JSON.stringify(key)}:${canonicalJson(value[key])}`;
  }
  return `{${members}}`;
}

/** A path as people write it: `spec.containers[0].image`, `metadata.labels["app.kubernetes.io/name"]`. */
export function formatPath(path: JsonPath): string {
  const step = (part: string | number, index: number) => {
    if (typeof part === 'number' || !/^[\w-]+$/.test(part)) return `[${JSON.stringify(part)}]`;
    return index === 0 ? part : `.${part}`;
  };
  return path.map(step).join('');
}

/** Reads a path such as `a.b[0]`. Dots separate fields; brackets hold an index, or a key that has dots of its own. */
export function parseFieldPath(text: string): JsonPath | undefined {
  const steps = [...text.matchAll(/(?:^|\.)([^.[\]]+)|\[([^[\]]+)\]/gy)];
  if (steps.length === 0 || steps.map(([step]) => step).join('') !== text) return undefined;
  return steps.map(
    ([, field, inner = '']) => field ?? (/^\d+$/.test(inner) ? Number(inner) : inner.replace(/^(['"])(.*)\1$/, '$2')),
  );
}

/** Like `JSON.parse`, but gives undefined where the text is not JSON. */
export function parseJson(bytes: Buffer | string): Json | undefined {
  try {
    return JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}

/** The text of every scalar in a value, at any depth. */
export function leavesOf(value: Json | undefined): string[] {
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(leavesOf) : [String(value)];
}
