import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import editDistance from 'damerau-levenshtein';
import { StrakeError } from './error.ts';

/** Decodes a file as editors save it: UTF-8, or UTF-16 with a byte order mark. Line ends are left alone. */
export function decodeText(content: Uint8Array | string, file: string): string {
  if (typeof content === 'string') return content;
  const encoding = getBOMEncoding(content) ?? 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(content);
  } catch (cause) {
    const lossy = new TextDecoder(encoding).decode(content);
    const line = lossy.slice(0, lossy.indexOf('\ufffd')).split('\n').length;
    throw new StrakeError(`the file is not valid ${encoding.toUpperCase()} text`, {
      code: 'invalid',
      at: { file, line },
      waysOn: ['save it as UTF-8'],
      cause,
    });
  }
}

/** `1 pod`, `2 pods`. */
export function counted(count: number, singular: string, plural = `${singular}s`): string {
  return `${count} ${count === 1 ? singular : plural}`;
}

/** Makes other people's text safe for a terminal: control characters, other than newline and tab, become visible. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

/** One UTF-16 unit as JSON and YAML escape it. */
export function unicodeEscape(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** The candidate that `word` is most likely a misspelling of, if any is close. A swap of two letters is one mistake. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.min(4, Math.max(1, Math.floor(word.length / 3))) + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) >= bestDistance || candidate.length > 256) continue;
    const distance = editDistance(word.toLowerCase(), candidate.toLowerCase()).steps;
    if (distance < bestDistance) [best, bestDistance] = [candidate, distance];
  }
  return best;
}

const longestLine = 1000;

/** The text, cut to at most `length` characters. */
export function clipped(text: string, length = longestLine): string {
  return text.length > length ? `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…` : text;
}

/** At most `count` lines of bounded length, and one that says how many were left out. */
export function clippedLines(lines: readonly string[], count: number, length = longestLine): string[] {
  const kept = lines.slice(0, count).map((line) => clipped(line, length));
  return lines.length > count ? [...kept, `… and ${lines.length - count} more lines, left out`] : kept;
}
