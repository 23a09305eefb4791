// A diff for a pull request. Text from a manifest, a chart or a server stands only in code, where it cannot become a
// link, a mention or markup.
import { appendTo, clipped, clippedLines, counted, groupBy, printable, unicodeEscape } from '../../base/index.ts';
import { diffLines, type FieldChange, isCrd, type ObjectDiff } from '../../deploy/index.ts';
import { nameOf, parseKey } from '../../manifest/index.ts';
import { remarksOf, summarize, verbOf } from './changes.ts';

/** What a plan says of one app on one cluster. */
export type AppDiff = {
  /** The cluster, by the name that the reader knows. */
  target?: string;
  app: string;
  /** Such as `Upgrade to podinfo 6.7.0`. For an app without `changes` or `error`: why it has no plan yet. */
  note?: string;
  changes?: readonly ObjectDiff[];
  unchanged?: number;
  error?: { message: string; details?: readonly string[]; waysOn?: readonly string[] };
};

export interface MarkdownOptions {
  digest?: string;
  /** Hides secret values. It is applied before any text is cut or escaped, which could disguise one. */
  mask?(text: string): string;
}

/** GitHub refuses a comment of over 65,536 characters. The rest is room for a workflow's own marker or link. */
const markdownLimit = 65_000;

/** A change that this many objects share is shown once. */
const fewestRepeats = 3;

/** How much is shown. */
interface Allowance {
  /** Characters of one block's diff. */
  blockLength: number;
  /** Blocks of an app that show their diff. */
  diffs: number;
  /** Blocks of an app that are named at all. */
  blocks: number;
  /** Rows of the table, lines of the list of destructions, and errors. */
  rows: number;
}

/** What gives way when the text is too long, in this order, and how far. */
const economies: [keyof Allowance, least: number][] = [
  ['blockLength', 800],
  ['diffs', 0],
  ['blocks', 0],
  ['rows', 0],
];

/** One object's changes, or the changes that many objects share. */
interface Block {
  heading: string;
  lines: string[];
}

/** The details of one app, for all the targets on which they are the same. */
interface Section {
  title: string;
  blocks: Block[];
}

/** The whole diff, masked, and ready to be cut to any allowance. */
interface Report {
  title: string;
  errors: string[];
  header: string[];
  rows: string[];
  destructions: string[];
  digest: string | undefined;
  sections: Section[];
}

/** Opens with errors, a table of the apps and all that is destroyed, folds the details, and says what it has cut to fit. */
export function formatMarkdown(apps: readonly AppDiff[], options: MarkdownOptions = {}): string {
  const report = reportOn(apps, options);
  const fits = (allowance: Allowance) => layOut(report, allowance) !== undefined;
  let allowance = { blockLength: markdownLimit, diffs: markdownLimit, blocks: markdownLimit, rows: markdownLimit };
  for (const [part, least] of economies) {
    if (fits(allowance)) break;
    let [low, high] = [least, allowance[part]];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (fits({ ...allowance, [part]: middle })) low = middle;
      else high = middle - 1;
    }
    allowance = { ...allowance, [part]: low };
  }
  return layOut(report, allowance) ?? `### ${report.title}`;
}

function reportOn(apps: readonly AppDiff[], { digest, mask = (text) => text }: MarkdownOptions): Report {
  const clean = (text: string) => printable(mask(text));
  const oneLine = (text: string) => clipped(clean(text).replace(/\s+/g, ' ').trim(), 500);
  const code = (text: string) => codeSpan(oneLine(text));
  const cell = (text: string) => codeSpan(oneLine(text).replaceAll('|', unicodeEscape));
  const placeOf = ({ target, app }: AppDiff) => (target ? `${code(app)} on ${code(target)}` : code(app));
  const hasTargets = apps.some(({ target }) => target);
  const hasNotes = apps.some(({ note }) => note);
  const row = (target: string, app: string, changes: string, note: string) =>
    `| ${[...(hasTargets ? [target] : []), app, changes, ...(hasNotes ? [note] : [])].join(' | ')} |`;

  const ranked = apps.toSorted((a, b) => urgencyOf(b) - urgencyOf(a));
  const errors = apps.flatMap(({ error, ...app }) => {
    if (!error) return [];
    const { message, details = [], waysOn = [] } = error;
    const lines = [message, ...details.map((line) => `  ${line}`), ...waysOn.map((way) => `  → ${way}`)];
    const shown = clippedLines(clean(lines.join('\n')).split('\n'), 30, 500);
    return `**The plan of ${placeOf(app)} failed:**\n\n${fenced(shown, 'text')}`;
  });
  const destructions = apps
    .flatMap((app) => (app.changes ?? []).filter(destroys).map((change) => ({ app, change })))
    .sort((a, b) => rankOf(a.change) - rankOf(b.change))
    .map(({ app, change }) => {
      const what = `**${verbOf(change)}${change.data ? ', losing data' : ''}** ${code(nameOf(parseKey(change.key)))}`;
      return `- ${what}${apps.length > 1 ? ` of ${placeOf(app)}` : ''}${change.reason ? `: ${code(change.reason)}` : ''}`;
    });

  const detailed = ranked.flatMap(({ changes = [], ...app }) =>
    changes.length > 0 ? { ...app, changes, blocks: blocksOf(changes, clean, oneLine) } : [],
  );
  const sections = [...groupBy(detailed, ({ app, blocks }) => JSON.stringify([app, blocks])).values()].flatMap(
    ([first, ...others]) => {
      if (!first) return [];
      const targets = [first, ...others].flatMap(({ target }) => target || []).join(', ');
      const html = (text: string) => `<code>${escapeHtml(oneLine(text))}</code>`;
      const title = `${html(first.app)}${targets ? ` on ${html(targets)}` : ''}: ${summarize(first.changes, 0)}`;
      return { title, blocks: first.blocks };
    },
  );
  return {
    title: titleOf(apps),
    errors,
    header: [row('Cluster', 'App', 'Changes', 'Note'), row('---', '---', '---', '---')],
    rows: ranked.map((one) => row(cell(one.target ?? ''), cell(one.app), outcomeOf(one), cell(one.note ?? ''))),
    destructions,
    digest: digest && code(digest),
    sections,
  };
}

function titleOf(apps: readonly AppDiff[]): string {
  const changes = apps.reduce((sum, { changes = [] }) => sum + changes.length, 0);
  const changing = apps.filter(({ changes }) => changes?.length).length;
  const failed = apps.filter(({ error }) => error).length;
  const unplanned = apps.filter(({ error, changes }) => !error && !changes).length;
  if (failed > 0) return apps.length > 1 ? `The plan failed for ${failed} of ${apps.length} apps` : 'The plan failed';
  const known = changes > 0 ? `${counted(changes, 'change')} to ${counted(changing, 'app')}` : 'No changes';
  return unplanned > 0 ? `${known}, and ${counted(unplanned, 'app')} not planned yet` : known;
}

function outcomeOf({ error, changes, unchanged = 0 }: AppDiff): string {
  if (error) return '**failed**';
  if (!changes) return 'not planned yet';
  const [lost, others] = [changes.filter(destroys), changes.filter((change) => !destroys(change))];
  if (lost.length === 0) return summarize(changes, unchanged);
  const rest = others.length + unchanged > 0 ? `, ${summarize(others, unchanged).replace(/^no changes, /, '')}` : '';
  return `**${summarize(lost, 0)}**${rest}`;
}

function destroys({ action, replaces, data }: ObjectDiff): boolean {
  return action === 'delete' || Boolean(replaces || data);
}

function urgencyOf({ error, changes }: AppDiff): number {
  if (error) return 3;
  if (changes?.some(destroys)) return 2;
  return changes?.length === 0 ? 0 : 1;
}

/** Lower is shown first, and cut last. A CRD's schema is long, and would bury the change to a workload. */
function rankOf(change: ObjectDiff): number {
  if (change.data) return 0;
  if (destroys(change)) return 1;
  return (change.action === 'create' ? 3 : 2) + (isCrd(parseKey(change.key)) ? 2 : 0);
}

function blocksOf(
  changes: readonly ObjectDiff[],
  clean: (text: string) => string,
  oneLine: (text: string) => string,
): Block[] {
  const linesOf = (fields: readonly FieldChange[]) =>
    [...diffLines(fields)].map(([sign, text]) => `${sign === '~' ? ' ' : sign} ${clean(text)}`);
  const sharers = new Map<string, { change: ObjectDiff; field: FieldChange }[]>();
  for (const change of changes)
    for (const field of change.fields)
      if (field.path.length > 0) appendTo(sharers, JSON.stringify(field), { change, field });
  const repeats = [...sharers.values()].filter((all) => all.length >= fewestRepeats);
  const repeated = new Set(repeats.flat().map(({ field }) => field));

  const bySharers = groupBy(repeats, (all) => all.map(({ change }) => change.key).join());
  const shared = [...bySharers.values()].map((group) => {
    const objects = (group[0] ?? []).map(({ change }) => change);
    const fields = group.flatMap(([first]) => first?.field ?? []);
    return {
      rank: objects.reduce((least, change) => Math.min(least, rankOf(change)), Number.POSITIVE_INFINITY),
      heading: `the same on ${objects.length} objects`,
      lines: [...linesOf(fields), ...objects.map(({ key }) => `# ${oneLine(nameOf(parseKey(key)))}`)],
    };
  });
  const own = changes.flatMap((change) => {
    const fields = change.fields.filter((field) => !repeated.has(field));
    const remarks = remarksOf(change);
    const isCovered = fields.length < change.fields.length && fields.length === 0 && verbOf(change) === 'update';
    if (isCovered && !remarks) return [];
    const heading = oneLine(`${verbOf(change)} ${nameOf(parseKey(change.key))}${remarks}`);
    return { rank: rankOf(change), heading, lines: linesOf(fields) };
  });
  return [...own, ...shared].sort((a, b) => a.rank - b.rank);
}

/** Undefined if it does not fit. */
function layOut(report: Report, allowance: Allowance): string | undefined {
  const { title, errors, header, rows, destructions, digest, sections } = report;
  const cut = { lines: 0, blocks: 0 };
  const details: string[] = [];
  let length = 0;
  for (const { title, blocks } of sections) {
    const named = blocks.slice(0, allowance.blocks);
    cut.blocks += blocks.length - named.length;
    if (named.length === 0) continue;
    const body = named.flatMap(({ heading, lines }, index) => {
      const shown = index < allowance.diffs ? firstLines(lines, allowance.blockLength) : [];
      const missing = lines.length - shown.length;
      cut.lines += missing;
      return [`@@ ${heading} @@`, ...shown, ...(missing > 0 ? [`# … ${counted(missing, 'line')} cut`] : [])];
    });
    if (named.length < blocks.length) body.push(`# … and ${blocks.length - named.length} more`);
    length += lengthOf(body);
    if (length > markdownLimit) return undefined;
    details.push(`<details><summary>${title}</summary>\n\n${fenced(body, 'diff')}\n\n</details>`);
  }

  const first = (all: readonly string[]) => all.slice(0, allowance.rows);
  const beyond = (all: readonly string[]) => Math.max(0, all.length - allowance.rows);
  const omissions = (
    [
      [beyond(errors), 'error', 'errors'],
      [beyond(destructions), 'deletion or replacement', 'deletions and replacements'],
      [beyond(rows), 'row of the table', 'rows of the table'],
      [cut.blocks, 'entry of the details', 'entries of the details'],
      [cut.lines, 'line of the diffs', 'lines of the diffs'],
    ] as const
  ).flatMap(([count, singular, plural]) => (count > 0 ? counted(count, singular, plural) : []));
  const text = [
    `### ${title}`,
    ...first(errors),
    rows.length > 0 && [...header, ...first(rows)].join('\n'),
    destructions.length > 0 && `#### Deletions, replacements and data\n\n${first(destructions).join('\n')}`,
    digest && `Digest: ${digest}`,
    omissions.length > 0 &&
      `> Cut to fit a comment: ${omissions.join(', ')}. The same command without \`--markdown\` shows everything.`,
    ...details,
  ]
    .filter(Boolean)
    .join('\n\n');
  return text.length <= markdownLimit ? text : undefined;
}

function lengthOf(lines: readonly string[]): number {
  return lines.reduce((sum, line) => sum + line.length, 0);
}

function firstLines(lines: readonly string[], length: number): readonly string[] {
  let room = length;
  const end = lines.findIndex((line) => {
    room -= line.length + 1;
    return room < 0;
  });
  return end < 0 ? lines : lines.slice(0, end);
}

/** Longer than any run of backticks in the text, so that none of them can end the code. */
function backticksAround(text: string, least: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), least));
}

function fenced(lines: readonly string[], language: string): string {
  const body = lines.join('\n');
  const fence = backticksAround(body, 3);
  return `${fence}${language}\n${body}\n${fence}`;
}

function codeSpan(text: string): string {
  const ticks = backticksAround(text, 1);
  return text && (ticks.length > 1 ? `${ticks} ${text} ${ticks}` : `${ticks}${text}${ticks}`);
}

function escapeHtml(text: string): string {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
