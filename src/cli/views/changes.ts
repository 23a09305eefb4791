import { groupBy, printable } from '../../base/index.ts';
import type { Change, ObjectDiff } from '../../deploy/index.ts';
import { diffLines, type FieldChange } from '../../deploy/index.ts';
import type { ReleaseSummary } from '../../helm/index.ts';
import type { Colors } from '../output.ts';
import { colors, print } from '../output.ts';
import { objectName } from './object-name.ts';

const looks = {
  create: { sign: '+', color: 'green', verb: 'create' },
  update: { sign: '~', color: 'yellow', verb: 'update' },
  adopt: { sign: '~', color: 'cyan', verb: 'adopt' },
  replace: { sign: '±', color: 'red', verb: 'replace' },
  delete: { sign: '-', color: 'red', verb: 'delete' },
  release: { sign: '=', color: 'cyan', verb: 'leave' },
} as const;

/** More would push the progress off the screen; the diff has them all. What is replaced or loses data is always shown. */
const longestList = 30;

const printedAtOnce = 32 * 1024;

type Shown = Change & Partial<ObjectDiff>;

const lookOf = ({ action, replaces }: Shown) => looks[replaces ? 'replace' : action];

export const verbOf = (change: Shown) => lookOf(change).verb;

export function remarksOf({ reason, estimated }: Shown): string {
  const remarks = [reason, estimated && 'estimated without the server'].filter(Boolean);
  return remarks.length > 0 ? ` (${remarks.join('; ')})` : '';
}

function headingOf(change: Shown): string {
  const { sign, color, verb } = lookOf(change);
  return `${colors[color](`${sign} ${verb}`)} ${colors.bold(objectName(change.key))}${colors.dim(printable(remarksOf(change)))}`;
}

export function formatChanges(changes: readonly Change[]): string {
  const shown = changes.filter(({ data, replaces }, index) => index < longestList || data || replaces);
  const more = changes.length - shown.length;
  return [...shown.map(headingOf), ...(more > 0 ? [colors.dim(`  and ${more} more`)] : [])].join('\n');
}

export function printDiff(diffs: readonly ObjectDiff[]): void {
  for (const diff of diffs) {
    let text = headingOf(diff);
    for (const line of formatFieldChanges(diff.fields, colors)) {
      const isFull = text.length > printedAtOnce;
      if (isFull) print(text);
      text = isFull ? `  ${line}` : `${text}\n  ${line}`;
    }
    print(diff.fields.length > 0 ? `${text}\n` : text);
  }
}

/** `2 to create, 1 to delete, 5 unchanged`. */
export function summarize(changes: readonly Shown[], unchanged: number): string {
  const byVerb = groupBy(changes, verbOf);
  const counts = Object.values(looks).flatMap(({ verb }) =>
    byVerb.has(verb) ? `${byVerb.get(verb)?.length} to ${verb}` : [],
  );
  return [...(counts.length > 0 ? counts : ['no changes']), ...(unchanged > 0 ? [`${unchanged} unchanged`] : [])].join(
    ', ',
  );
}

/** `Upgrade to podinfo 6.7.0, as revision 3 (the chart)`. */
export function describeRelease({ operation, chart, revision, reasons }: ReleaseSummary): string {
  const shown = reasons.length > 5 ? [...reasons.slice(0, 5), `${reasons.length - 5} more`] : reasons;
  const why = operation === 'upgrade' ? ` (${shown.join(', ')})` : '';
  const what = {
    install: 'Install',
    upgrade: 'Upgrade to',
    rollback: 'Roll back to',
    takeover: 'Take over',
    delete: 'Delete',
    none: 'Keep',
  }[operation];
  return printable(`${what} ${chart.name} ${chart.version}, as revision ${revision}${why}`);
}

/** Every line starts with `+`, `-` or a space. */
export function* formatFieldChanges(changes: readonly FieldChange[], colors: Colors): Generator<string> {
  const paint = { '+': colors.green, '-': colors.red, ' ': (text: string) => text, '~': colors.dim };
  for (const [sign, text] of diffLines(changes)) yield paint[sign](`${sign === '~' ? ' ' : sign} ${printable(text)}`);
}
