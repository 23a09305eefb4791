// The server keeps the values that lie in Secrets, and sends a placeholder for each.
import type { Json, RevealedValues } from '../../../src/server/values/wire.ts';
import { isMapping } from './json.ts';

type Placeholder = `(hidden-${string})`;

export function isPlaceholder(value: Json | undefined): value is Placeholder {
  return typeof value === 'string' && /^\(hidden-[\da-f]{6}\)$/.test(value);
}

/** For showing only. The YAML keeps its placeholders, so that what was revealed is neither kept nor sent back. */
export function withRevealed<Value extends Json>(value: Value, revealed: RevealedValues | undefined): Value {
  const within = (one: Json): Json => {
    if (Array.isArray(one)) return one.map(within);
    if (isMapping(one))
      return Object.fromEntries(Object.entries(one).map(([key, member]) => [key, within(member ?? null)]));
    return isPlaceholder(one) ? (revealed?.values[one] ?? one) : one;
  };
  return revealed ? (within(value) as Value) : value;
}
