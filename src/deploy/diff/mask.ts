import { groupBy, isObject, type Json, type JsonObject, type JsonPath } from '../../base/index.ts';
import { maskedText } from '../../mask/index.ts';

/** A value that may be compared but not shown. */
export class Masked {
  [key: string]: Json | undefined;
  readonly value: Json;

  constructor(value: Json) {
    this.value = value;
  }
}

export function mapValues(object: JsonObject, map: (value: Json, key: string) => Json): JsonObject {
  const present = Object.entries(object).filter((entry): entry is [string, Json] => entry[1] !== undefined);
  return Object.fromEntries(present.map(([key, value]) => [key, map(value, key)]));
}

/** A copy with what lies at the paths wrapped. A map keeps its keys, so that a diff can say which of them changed. */
export function mask(value: Json, paths: readonly JsonPath[]): Json {
  if (paths.length === 0) return value;
  if (paths.some((path) => path.length === 0)) {
    return isObject(value) ? mapValues(value, (member) => new Masked(member)) : new Masked(value);
  }
  const byStep = groupBy(paths, ([step]) => step);
  const within = (member: Json, step: string | number) =>
    mask(member, byStep.get(step)?.map((path) => path.slice(1)) ?? []);
  if (Array.isArray(value)) return value.map(within);
  return isObject(value) ? mapValues(value, within) : value;
}

/** The value as it may be shown. */
export function redact(value: Json): Json {
  if (value instanceof Masked) return maskedText;
  if (Array.isArray(value)) return value.map(redact);
  return isObject(value) ? mapValues(value, redact) : value;
}

export function unmask(value: Json): Json {
  if (value instanceof Masked) return value.value;
  if (Array.isArray(value)) return value.map(unmask);
  return isObject(value) ? mapValues(value, unmask) : value;
}
