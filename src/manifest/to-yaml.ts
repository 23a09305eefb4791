import { canonicalJson, isObject, type Json, unicodeEscape } from '../base/index.ts';
import { resolvePlain } from './yaml/scalars.ts';

/** What only an escape can carry: controls, the line breaks of YAML 1.1, non-characters and half surrogate pairs. */
const needsEscape = /[^\P{Cc}\n\t]|[\p{Cs}\u2028\u2029\ufeff\ufffe\uffff]/u;

/** Text that would be read as syntax, and text that other readers take for a date, a time or a number. */
const needsQuotes = /^[\s?:,[\]{}#&*!|>'"%@`]|^-(?:\s|$)|^(?:---|\.\.\.)|[\t\n]|: | #|[\s:]$|^(?:<<|=)$/;
const resemblesNumber = /^\d{4}-\d\d?-\d|^[-+]?(?:\d[\d_]*(?::\d+)+(?:\.\d*)?|0x[\da-f_]+|[\d.]+e[-+]?\d+|[\d_]+)$/i;

/** A key without the `?` indicator may take 1,024 characters. */
const maxImplicitKeyLength = 1000;

/** One document in block style, ending in a newline, that Strake and kubectl read back as the same value. */
export function toYaml(value: Json): string {
  const lines: string[] = [];
  if (isFilled(value)) writeCollection(value, '', '', lines);
  else lines.push(inlineYaml(value));
  return `${lines.join('\n')}\n`;
}

/** With its keys in order, as Go's programs write their files. */
export function sortedYaml(value: Json): string {
  return toYaml(JSON.parse(canonicalJson(value)));
}

/** A value on one line: a scalar as YAML, a collection as JSON. */
export function inlineYaml(value: Json): string {
  if (typeof value !== 'string') return JSON.stringify(value);
  const plain = !needsQuotes.test(value) && !needsEscape.test(value) && !resemblesNumber.test(value);
  if (plain && resolvePlain(value) === value) return value;
  return JSON.stringify(value).replace(new RegExp(needsEscape, 'gu'), unicodeEscape);
}

function isFilled(value: Json): boolean {
  if (Array.isArray(value)) return value.length > 0;
  return isObject(value) && Object.values(value).some((member) => member !== undefined);
}

/** `lead` takes the place of `indent` on the first line, where it may hold the dashes of enclosing lists. */
function writeCollection(collection: Json, lead: string, indent: string, lines: string[]): void {
  const first = lines.length;
  const margin = () => (lines.length === first ? lead : indent);
  if (Array.isArray(collection)) {
    for (const item of collection) {
      if (isFilled(item)) writeCollection(item, `${margin()}- `, `${indent}  `, lines);
      else writeLeaf(item, `${margin()}-`, indent, lines);
    }
  } else if (isObject(collection)) {
    for (const [name, member] of Object.entries(collection)) {
      if (member === undefined) continue;
      const key = inlineYaml(name);
      const head = key.length > maxImplicitKeyLength ? `${margin()}? ${key}\n${indent}:` : `${margin()}${key}:`;
      if (!isFilled(member)) writeLeaf(member, head, indent, lines);
      else {
        const inner = Array.isArray(member) ? indent : `${indent}  `;
        lines.push(head);
        writeCollection(member, inner, inner, lines);
      }
    }
  }
}

function writeLeaf(value: Json, head: string, indent: string, lines: string[]): void {
  if (typeof value !== 'string' || !value.includes('\n') || !value.trim() || needsEscape.test(value)) {
    lines.push(`${head} ${inlineYaml(value)}`);
    return;
  }
  const chomping = value.endsWith('\n\n') ? '+' : value.endsWith('\n') ? '' : '-';
  lines.push(`${head} |${/^\s/.test(value) ? 2 : ''}${chomping}`);
  const body = value.endsWith('\n') ? value.slice(0, -1) : value;
  lines.push(body.replace(/^(?=.)/gm, `${indent}  `));
}
