import type { Health, PendingUpgrade, Trouble } from '../../api/index.ts';
import { printable } from '../../base/index.ts';
import { outcomeOf, type Reconciled, type TargetKind } from '../../installs/index.ts';
import { colors, print, printJson } from '../output.ts';

/** The first line of text that came from a cluster, cut to fit a table. */
export function cell(text: string | undefined, width = 80): string {
  const line = printable(text?.trim().split('\n', 1)[0] ?? '');
  return line.length > width ? `${line.slice(0, width - 1)}…` : line;
}

export type Fact = [label: string, value: string | undefined | false];

/** Labels in one column and values beside them, without the facts that have no value. */
export function formatFacts(facts: readonly Fact[]): string {
  const known = facts.filter(([, value]) => value);
  const width = Math.max(...known.map(([label]) => label.length)) + 2;
  const indented = (value: string) => value.trimEnd().replaceAll('\n', `\n${' '.repeat(width)}`);
  return known.map(([label, value]) => colors.dim(label.padEnd(width)) + indented(String(value))).join('\n');
}

export function formatStatus(object: Reconciled[TargetKind]): string {
  const outcome = outcomeOf(object);
  const { status, metadata } = object;
  const isSeen = status?.observedGeneration === metadata.generation;
  const text = isSeen ? cell(status?.friendlyDescription) : 'Waiting for the controller';
  if (outcome === 'failed') return colors.red(text);
  return outcome === undefined || outcome === 'paused' ? colors.yellow(text) : colors.green(text);
}

export function formatTroubles(troubles: readonly Trouble[] = [], omitted = 0): string[] {
  const lines = troubles.flatMap(({ resource, cause, details = [] }) => [
    printable(`${resource}: ${cause}`),
    ...details.map((detail) => colors.dim(`  ${printable(detail)}`)),
  ]);
  return omitted > 0 ? [...lines, `and ${omitted} more`] : lines;
}

export function paintHealth(state: Health['state'] | undefined): string {
  if (!state) return '';
  return colors[state === 'Healthy' ? 'green' : state === 'Unhealthy' ? 'red' : 'yellow'](cell(state));
}

export function formatHealth({ state, ready = 0, total, problems, omitted }: Health): string {
  const heading = `${paintHealth(state)}${total === undefined ? '' : `, ${ready} of ${total} ready`}`;
  return [heading, ...formatTroubles(problems, omitted)].join('\n');
}

/** Everything about an upgrade that waits, but its diff. */
export function formatPendingUpgrade(pending: PendingUpgrade): string {
  const { version, changes, deletions, newRights, missingRights, error, truncated } = pending;
  const counts = changes
    ? `: ${changes.create} to create, ${changes.update} to update, ${changes.delete} to delete`
    : '';
  const section = (title: string, items: readonly string[] = []) =>
    items.length > 0 ? [colors.bold(title), ...items.map((item) => `  ${printable(item)}`)] : [];
  return [
    `${colors.yellow(`Version ${cell(version)} waits for approval`)}${counts}`,
    ...section('It deletes:', deletions),
    ...section('Its roles newly grant:', newRights),
    ...section('Its service account lacks:', missingRights),
    ...section('It could not be compared:', error ? [error] : []),
    ...(truncated ? [colors.dim('(cut short to fit the status)')] : []),
  ].join('\n');
}

export function printPendingUpgrade(pending: PendingUpgrade, flags: { json?: boolean }): void {
  if (flags.json) printJson({ type: 'pending-upgrade', ...pending });
  else print([pending.diff && printable(pending.diff), formatPendingUpgrade(pending)].filter(Boolean).join('\n'));
}

export function printGrants(account: string | undefined, rights: readonly string[]): void {
  if (rights.length === 0) return;
  print(`The service account ${account} gets these rights:`);
  for (const right of rights) print(colors.dim(`  ${printable(right)}`));
}
