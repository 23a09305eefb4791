import { counted, groupBy, printable } from '../../base/index.ts';
import { type AppRef, type Change, describeApp, type ObjectDiff } from '../../deploy/index.ts';
import { colors, colorsFor, print } from '../output.ts';
import { formatFieldChanges } from './field-diff.ts';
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

type Shown = Change & Partial<ObjectDiff>;

const lookOf = ({ action, replaces }: Shown) => looks[replaces ? 'replace' : action];

function remarksOf({ reason, estimated }: Shown): string {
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
    const lines = formatFieldChanges(diff.fields, colors).map((line) => `  ${line}`);
    print([headingOf(diff), ...lines, ...(lines.length > 0 ? [''] : [])].join('\n'));
  }
}

/** `2 to create, 1 to delete, 5 unchanged`. */
export function summarize(changes: readonly Shown[], unchanged: number): string {
  const byVerb = groupBy(changes, (change) => lookOf(change).verb);
  const counts = Object.values(looks).flatMap(({ verb }) =>
    byVerb.has(verb) ? `${byVerb.get(verb)?.length} to ${verb}` : [],
  );
  return [...(counts.length > 0 ? counts : ['no changes']), ...(unchanged > 0 ? [`${unchanged} unchanged`] : [])].join(
    ', ',
  );
}

/** For a pull request: a summary, and each object's changes folded away under its name. */
export function formatMarkdown(app: AppRef, diffs: readonly ObjectDiff[], unchanged: number): string {
  const sections = diffs.map((diff) => {
    const title = `${lookOf(diff).verb} <code>${escapeHtml(objectName(diff.key))}</code>${escapeHtml(remarksOf(diff))}`;
    if (diff.fields.length === 0) return `<p>${title}</p>`;
    const body = formatFieldChanges(diff.fields, colorsFor(false)).join('\n');
    // Longer than any run of backticks in the manifests, so that none of them can end the block.
    const fence = '`'.repeat((body.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), 3));
    const open = diff.action === 'create' ? '' : ' open';
    return `<details${open}><summary>${title}</summary>\n\n${fence}diff\n${body}\n${fence}\n\n</details>`;
  });
  return [
    `### ${counted(diffs.length, 'change')} to ${describeApp(app)}`,
    `${summarize(diffs, unchanged)}.`,
    ...sections,
  ].join('\n\n');
}

function escapeHtml(text: string): string {
  return printable(text).replace(/[&<>"`\n]/g, (character) => `&#${character.charCodeAt(0)};`);
}
