const unitMs: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const term = /(\d+(?:\.\d*)?|\.\d+)(ns|us|\u00b5s|ms|s|m|h)/gy;
/** Go counts nanoseconds in 63 bits, which is 292 years. */
const longestMs = 2 ** 63 / 1e6;

/** Milliseconds from a duration in Go's notation (`90s`, `1h30m`), or undefined if the text is not one. */
export function parseDuration(text: string): number | undefined {
  if (text === '0') return 0;
  let total = 0;
  let consumed = 0;
  for (const [whole, amount, unit = ''] of text.matchAll(term)) {
    total += Number(amount) * (unitMs[unit] ?? 0);
    consumed += whole.length;
  }
  return consumed > 0 && consumed === text.length && total < longestMs ? total : undefined;
}

/** A duration to the two largest units: `45s`, `3m12s`, `2d4h`. */
export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  const pair = (large: number, largeUnit: string, small: number, smallUnit: string) =>
    `${Math.floor(large)}${largeUnit}${small >= 1 ? `${Math.floor(small)}${smallUnit}` : ''}`;
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return pair(seconds / 60, 'm', seconds % 60, 's');
  if (seconds < 86_400) return pair(seconds / 3600, 'h', (seconds % 3600) / 60, 'm');
  return pair(seconds / 86_400, 'd', (seconds % 86_400) / 3600, 'h');
}

let lastStamp = { second: Number.NaN, text: '' };

/** A time as Kubernetes writes it, to the second. */
export function timestamp(ms = Date.now()): string {
  // Every run of the controller asks several times, and formatting a date is slow.
  const second = Math.floor(ms / 1000);
  if (second !== lastStamp.second) lastStamp = { second, text: new Date(ms).toISOString().replace(/\.\d+/, '') };
  return lastStamp.text;
}
