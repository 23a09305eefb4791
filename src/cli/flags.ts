import { existsSync } from 'node:fs';
import { InvalidArgumentError } from 'commander';
import { parseDuration, StrakeError } from '../base/index.ts';

/** The flags that every command takes, before or after its name. */
export interface GlobalFlags {
  kubeconfig?: string;
  context?: string;
  json?: boolean;
  debug?: boolean;
}

/** For a flag that may be repeated. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** For a flag that may be repeated or hold several values with commas between, as Go's string slices do. */
export function commaList(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(',')];
}

/** Paths with commas between. A path that exists, or a URL, keeps its own commas. */
export function pathList(value: string, earlier: string[] = []): string[] {
  return value.includes('://') || existsSync(value) ? [...earlier, value] : commaList(value, earlier);
}

/** For a flag in Go's notation for durations; gives milliseconds. */
export function duration(value: string): number {
  const ms = parseDuration(value);
  if (ms === undefined) throw new InvalidArgumentError('Write a duration such as 30s, 5m or 1h30m.');
  return ms;
}

export function wholeNumber(value: string): number {
  if (!/^\d+$/.test(value)) throw new InvalidArgumentError('Write a whole number.');
  return Number(value);
}

export function kubernetesRelease(text: string): string {
  if (/^v?1\.\d+(\.\d+)?$/.test(text)) return text.replace(/^v/, '');
  throw new InvalidArgumentError('Write a version such as 1.29 or 1.29.4.');
}

/** For flags that parse, and cannot be used as they are given. */
export function usage(message: string, ...waysOn: string[]): StrakeError {
  return new StrakeError(message, { code: 'usage', waysOn });
}
