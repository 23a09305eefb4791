import {
  type AppRef,
  type DeployEvent,
  type DeployOptions,
  describeApp,
  diffApp,
  type Proposal,
} from '../deploy/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { colors, mask, print, printJson, printNotice } from './output.ts';
import { formatMarkdown, printDiff, summarize } from './views/changes.ts';

interface DiffFormat {
  json?: boolean;
  markdown?: boolean;
}

/** Prints what a deploy would change, and says whether there is anything. */
export async function showDiff(client: KubeClient, options: DeployOptions, format: DiffFormat): Promise<boolean> {
  return (
    (await showProposal(
      client,
      options.app,
      await diffApp(client, { ...options, mask, onEvent: printWarning }),
      format,
    )) > 0
  );
}

/** A diff has no progress to show. */
export function printWarning(event: DeployEvent): void {
  if (event.type === 'warning') printNotice('warning', event.message);
}

/** Prints a proposal field by field, and gives the number of objects that would visibly change. */
export async function showProposal(
  client: KubeClient,
  app: AppRef,
  proposal: Proposal,
  format: DiffFormat,
): Promise<number> {
  const changes = await proposal.diff();
  const unchanged = proposal.unchanged + proposal.changes.length - changes.length;
  if (format.json) {
    printJson({ type: 'diff', app, changes, unchanged });
  } else if (format.markdown) {
    print(formatMarkdown(app, changes, unchanged));
  } else {
    printDiff(changes);
    print(summaryLine(client, app, summarize(changes, unchanged)));
  }
  return changes.length;
}

export function summaryLine(client: KubeClient, app: AppRef, summary: string): string {
  return `${colors.bold(describeApp(app))} on ${client.server}: ${summary}`;
}
