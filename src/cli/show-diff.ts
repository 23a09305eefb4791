import { formatPosition, messageOf, StrakeError, wordWaysOn } from '../base/index.ts';
import {
  type AppRef,
  type DeployEvent,
  type DeployOptions,
  describeApp,
  diffApp,
  type ObjectDiff,
  type Proposal,
} from '../deploy/index.ts';
import type { ReleaseSummary } from '../helm/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { colors, mask, print, printJson, printNotice, printUnmasked } from './output.ts';
import { describeRelease, printDiff, summarize } from './views/changes.ts';
import { type AppDiff, formatMarkdown } from './views/markdown.ts';
import { flagWording } from './wording.ts';

interface DiffFormat {
  json?: boolean;
  markdown?: boolean;
  /** Names the cluster in Markdown, where its address is not to be published. */
  context?: string;
}

/** Prints what a deploy would change, and says whether there is anything. */
export async function showDiff(client: KubeClient, options: DeployOptions, format: DiffFormat): Promise<boolean> {
  return showPlan(client, options.app, await diffApp(client, { ...options, mask, onEvent: printWarning }), format);
}

/**
 * Prints a plan with its digest, and says whether it changes anything. `beforePrinting` runs once the diff is known to
 * be sound, so that nothing is printed if it fails.
 */
export async function showPlan(
  client: KubeClient,
  app: AppRef,
  plan: Proposal & { release?: ReleaseSummary },
  format: DiffFormat,
  beforePrinting?: () => Promise<void>,
): Promise<boolean> {
  const [changes, digest] = await Promise.all([plan.diff(), plan.digest()]);
  await beforePrinting?.();
  const { release } = plan;
  const note = release && release.operation !== 'none' ? describeRelease(release) : undefined;
  printChanges(client, app, { changes, unchanged: unchangedIn(plan, changes), digest, note }, format);
  return changes.length > 0;
}

/** Prints a proposal field by field, and gives the number of objects that would visibly change. */
export async function showProposal(
  client: KubeClient,
  app: AppRef,
  proposal: Proposal,
  format: DiffFormat,
): Promise<number> {
  const changes = await proposal.diff();
  printChanges(client, app, { changes, unchanged: unchangedIn(proposal, changes) }, format);
  return changes.length;
}

/** An update that shows no difference counts as unchanged. */
function unchangedIn(proposal: Proposal, shown: readonly ObjectDiff[]): number {
  return proposal.unchanged + proposal.changes.length - shown.length;
}

function printChanges(
  client: KubeClient,
  app: AppRef,
  { changes, unchanged, digest, note }: { changes: ObjectDiff[]; unchanged: number; digest?: string; note?: string },
  format: DiffFormat,
): void {
  if (format.json) {
    printJson({ type: 'diff', app, changes, unchanged, digest });
  } else if (format.markdown) {
    const one = { target: format.context, app: `${app.namespace}/${app.name}`, note, changes, unchanged };
    printUnmasked(formatMarkdown([one], { digest, mask: mask.text }));
  } else {
    if (note) print(note);
    printDiff(changes);
    printUnmasked(summaryLine(client, app, summarize(changes, unchanged)));
    if (digest) printUnmasked(`Digest: ${digest}`);
  }
}

/** Under `--markdown` a failure is printed as Markdown too, so that a pull request never gets an empty comment. */
export async function reportingInMarkdown<Result>(
  format: DiffFormat,
  app: string,
  work: () => Promise<Result>,
): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (format.markdown && !format.json)
      printUnmasked(formatMarkdown([{ target: format.context, app, error: shownError(error) }], { mask: mask.text }));
    throw error;
  }
}

/** A failure as `formatMarkdown` takes it. */
export function shownError(error: unknown): AppDiff['error'] {
  if (!(error instanceof StrakeError)) return { message: messageOf(error) };
  const { at, message, details, waysOn } = error;
  return {
    message: at ? `${formatPosition(at)}: ${message}` : message,
    details,
    waysOn: wordWaysOn(waysOn, flagWording),
  };
}

/** A diff has no progress to show. */
export function printWarning(event: DeployEvent): void {
  if (event.type === 'warning') printNotice('warning', event.message);
}

export function summaryLine(client: KubeClient, app: AppRef, summary: string): string {
  return `${colors.bold(describeApp(app))} on ${client.server}: ${summary}`;
}
