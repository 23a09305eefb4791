import { fail } from './errors.ts';
import { allocate, exceed, spend } from './limits.ts';
import { Float, type Int, intOf, isInt, typeOf, type Value } from './value.ts';

export const maxIntegerBits = 1024 * 1024;
const wordBits = 64;
const stepsPerOperation = 8;

/** An upper bound on the 64-bit words of an integer, found cheaply for those of ordinary size. */
export function wordsOf(int: Int): number {
  const rough = Math.abs(Number(int));
  if (rough < Number.POSITIVE_INFINITY) return 1 + Math.floor(Math.log2(rough + 1) / wordBits);
  const words = Math.ceil(int.toString(16).length / 16);
  spend(words * 4);
  return words;
}

/** Charges for making an integer of `words` words, at a cost of `work` operations on words. */
export function chargeInteger(words: number, work: number): void {
  if (words * wordBits > maxIntegerBits) exceed(`an integer has more than ${maxIntegerBits} bits`, 'use a smaller one');
  allocate(words * 8);
  spend(stepsPerOperation + Math.ceil(work / 8));
}

export function formatInt(int: Int, radix = 10): string {
  if (typeof int === 'bigint') chargeInteger(0, wordsOf(int) ** 2);
  return int.toString(radix);
}

/** `digits` are all valid in `radix`. */
export function parseDigits(digits: string, radix: number): Int {
  const chunk = Math.floor(52 / Math.log2(radix));
  if (digits.length <= chunk) return Number.parseInt(digits, radix);
  const words = Math.ceil((digits.length * Math.log2(radix)) / wordBits);
  chargeInteger(words, 2 * words ** 2);
  let total = 0n;
  for (let start = 0; start < digits.length; start += chunk) {
    const part = digits.slice(start, start + chunk);
    total = total * BigInt(radix) ** BigInt(part.length) + BigInt(Number.parseInt(part, radix));
  }
  return intOf(total);
}

/** A number as an int, rounded towards zero. `what` starts the message if it is not a finite number. */
export function truncate(value: Value, what: string): Int {
  if (isInt(value)) return value;
  if (!(value instanceof Float)) return fail(`${what}: cannot convert ${typeOf(value)} to int`);
  if (Number.isFinite(value.value)) return intOf(BigInt(Math.trunc(value.value)));
  return fail(`${what}: cannot convert float ${Number.isNaN(value.value) ? 'NaN' : 'infinity'} to integer`);
}
