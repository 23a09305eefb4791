// A template can put a secret value into any field, so all of a diff passes the run's mask.
import { isObject, type Json, leavesOf } from '../../base/index.ts';
import { type Mask, maskedText } from '../../mask/index.ts';
import type { FieldChange, Hunk } from './field-change.ts';

/** Masks every key and every scalar. */
export function maskJson<Value extends Json | undefined>(value: Value, mask: Mask): Value {
  const masked = (part: Json | undefined): Json | undefined => {
    if (Array.isArray(part)) return part.map((item) => masked(item) ?? null);
    if (isObject(part))
      return Object.fromEntries(Object.entries(part).map(([key, one]) => [mask.text(key), masked(one)]));
    const text = mask.text(String(part));
    return text === String(part) ? part : text;
  };
  return mask.isEmpty ? value : (masked(value) as Value);
}

export function maskChanges(changes: readonly FieldChange[], mask: Mask): FieldChange[] {
  if (mask.isEmpty) return [...changes];
  return changes.map((change): FieldChange => {
    const path = change.path.map((step) => (typeof step === 'number' ? step : maskJson(step, mask)));
    switch (change.type) {
      case 'added':
      case 'removed':
        return { ...change, path, value: maskJson(change.value, mask) };
      case 'changed':
        // What a secret takes the place of was most likely a secret too, whether or not a revision says so.
        if (secretsIn(change.before, mask) !== secretsIn(change.after, mask)) return { type: 'masked', path };
        return { ...change, path, before: maskJson(change.before, mask), after: maskJson(change.after, mask) };
      case 'reordered':
        return { ...change, path, before: maskJson(change.before, mask), after: maskJson(change.after, mask) };
      case 'edited':
        return { ...change, path, hunks: change.hunks.map((hunk) => maskHunk(hunk, mask)) };
      default:
        return { ...change, path };
    }
  });
}

/** For when the secrets of earlier revisions could not be read, so that any former value may be one. */
export function withoutFormerValues(changes: readonly FieldChange[]): FieldChange[] {
  const hideFormer = ({ line, lines }: Hunk): Hunk => ({
    line,
    lines: lines.map((text) => (text.startsWith('-') ? `-${maskedText}` : text)),
  });
  return changes.map((change): FieldChange => {
    if (change.type === 'removed') return { ...change, value: maskedText };
    if (change.type === 'changed') return { ...change, before: maskedText };
    return change.type === 'edited' ? { ...change, hunks: change.hunks.map(hideFormer) } : change;
  });
}

function secretsIn(value: Json, mask: Mask): string {
  return JSON.stringify(leavesOf(value).flatMap((text) => mask.secretsIn(text)));
}

/** A removed line that begins as an added one does up to its secret, such as `password=`, is masked from there on. */
function maskHunk({ line, lines }: Hunk, mask: Mask): Hunk {
  const masked = lines.map((text) => text.charAt(0) + mask.text(text.slice(1)));
  const leadOf = (text: string) => /^[^:=]*[:=]\s*/.exec(text.slice(1))?.[0];
  const secretLeads = new Set(masked.filter((text) => text.startsWith('+') && text.includes(maskedText)).map(leadOf));
  const added = new Set(masked.filter((text) => text.startsWith('+')).map((text) => text.slice(1)));
  const isSuspect = (text: string) =>
    text.startsWith('-') && !added.has(text.slice(1)) && secretLeads.has(leadOf(text));
  return { line, lines: masked.map((text) => (isSuspect(text) ? `-${leadOf(text) ?? ''}${maskedText}` : text)) };
}
