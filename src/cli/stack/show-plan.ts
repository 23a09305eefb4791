import { counted, groupBy, printable } from '../../base/index.ts';
import type { Change, ObjectDiff, Proposal } from '../../deploy/index.ts';
import type { CheckedApp, StackPlan } from '../../stacks/index.ts';
import { colors, formatTable, mask, print, printJson, printUnmasked } from '../output.ts';
import { shownError } from '../show-diff.ts';
import { describeRelease, formatChanges, printDiff, summarize } from '../views/changes.ts';
import type { AppDiff } from '../views/markdown.ts';
import { inStackTerms } from './options.ts';

/** One app on one target. Without `changes`, its `note` says why it has no plan yet. */
export type Row = AppDiff & { target: string; isRemoval?: boolean };

export const hasWork = ({ changes, isRemoval }: Row) => !changes || changes.length > 0 || Boolean(isRemoval);

const withoutFields = (changes: readonly Change[]): ObjectDiff[] =>
  changes.map((change) => ({ ...change, fields: [] }));

/** An update that shows no difference counts as unchanged. */
async function changesOf(proposal: Proposal): Promise<{ changes: ObjectDiff[]; unchanged: number }> {
  const changes = await proposal.diff();
  return { changes, unchanged: proposal.unchanged + proposal.changes.length - changes.length };
}

const notPlanned = (waitsFor: string | undefined) => `is planned later: it waits for ${waitsFor}`;

/** `removalNote` says why apps are deleted. */
export async function rowsOf({ targets, failures }: StackPlan, removalNote?: string): Promise<Row[]> {
  const rows: Row[] = failures.map(({ target, app = '(all apps)', error }) => ({
    target,
    app,
    error: shownError(inStackTerms(error)),
  }));
  for (const { target, apps, removals } of targets) {
    // Each app that needs a Namespace or a CRD plans to create it, and one will.
    const created = new Set(apps.flatMap(({ plan }) => plan?.keys ?? []));
    for (const { name: app, plan, waitsFor, joins } of apps) {
      if (!plan) {
        rows.push({ target: target.name, app, note: notPlanned(waitsFor) });
        continue;
      }
      const { changes: all, unchanged } = await changesOf(plan);
      const own = new Set(plan.keys);
      const changes = all.filter(({ key, action }) => action !== 'create' || own.has(key) || !created.has(key));
      for (const { key } of changes) if (/^\/Namespace\/|\/CustomResourceDefinition\//.test(key)) created.add(key);
      const release = plan.release && plan.release.operation !== 'none' && describeRelease(plan.release);
      const note = [release, joins && 'joins the stack'].filter(Boolean).join('; ') || undefined;
      rows.push({ target: target.name, app, changes, unchanged, note });
    }
    for (const { name: app, changes } of removals.filter(({ name }) => !failures.some((one) => one.app === name)))
      rows.push({ target: target.name, app, changes: withoutFields(changes), note: removalNote, isRemoval: true });
  }
  return rows;
}

export function rowsOfSaved(apps: readonly CheckedApp[]): Promise<Row[]> {
  const rowOf = async ({ target, name: app, isRemoval, proposal, progress, waitsFor }: CheckedApp): Promise<Row> => {
    if (proposal) return { target, app, isRemoval, ...(await changesOf(proposal)) };
    if (progress) return { target, app, changes: [], note: 'applied already' };
    return { target, app, note: `the plan stops before it: it waits for ${waitsFor}` };
  };
  return Promise.all(apps.map(rowOf));
}

interface Format {
  json?: boolean;
  markdown?: boolean;
  /** Every change, field by field. Otherwise only what is replaced, loses data or is left standing is listed. */
  fields: boolean;
  digest?: string;
}

export async function printPlan(rows: readonly Row[], { json, markdown, fields, digest }: Format): Promise<void> {
  if (json) {
    for (const { changes, isRemoval: removed, ...row } of rows) {
      const shown = fields ? changes : changes?.map(({ fields: _, ...change }) => change);
      printJson({ type: 'diff', ...row, planned: changes !== undefined, removed, changes: shown });
    }
    return printJson({ type: 'plan', apps: rows.length, changing: rows.filter(hasWork).length, digest });
  }
  if (markdown) {
    const { formatMarkdown } = await import('../views/markdown.ts');
    return printUnmasked(formatMarkdown(rows, { digest, mask: mask.text }));
  }
  for (const { target, app, changes = [] } of rows) {
    const listed = changes.filter((one) => fields || one.replaces || one.data || one.action === 'release');
    if (listed.length === 0) continue;
    print(colors.bold(`── ${app} on ${target}`));
    if (fields) printDiff(listed);
    else print(formatChanges(listed));
    if (!fields || listed.at(-1)?.fields.length === 0) print();
  }
  print(formatSummary(rows));
  if (digest) printUnmasked(`Digest: ${digest}`);
}

function formatSummary(rows: readonly Row[]): string {
  const lines = [...groupBy(rows, ({ target }) => target)].flatMap(([target, all]) => {
    const isListed = (row: Row) => hasWork(row) || row.note;
    const listed = all.filter(isListed).map(({ app, changes, unchanged = 0, note = '' }) => {
      const what = changes ? summarize(changes, unchanged) : colors.yellow('not known yet');
      return [target, app, what, colors.dim(printable(note))];
    });
    const rest = all.filter((row) => !isListed(row));
    const [only] = rest;
    const names = rest.length > 1 ? `(${counted(rest.length, listed.length > 0 ? 'other app' : 'app')})` : only?.app;
    return names ? [...listed, [target, names, 'no changes']] : listed;
  });
  return lines.length > 0 ? formatTable(['TARGET', 'APP', 'CHANGES', ''], lines) : 'There are no apps.';
}
