// The commands' work on an app that is a Helm release.

import { printable, StrakeError } from '../base/index.ts';
import {
  type DeployReleaseOptions,
  deployRelease,
  planRelease,
  type ReleaseName,
  type ReleaseOptions,
  type ReleasePlan,
  type ReleaseResult,
} from '../helm/index.ts';
import { parseFiles, readSettings, refuseEmptiedSinceDeploy } from '../installs/index.ts';
import type { KubeClient } from '../kube/index.ts';
import type { Manifest } from '../manifest/index.ts';
import type { ChartFlags, ReleaseFlags } from './chart-flags.ts';
import { releaseSourceOf } from './chart-source.ts';
import { type DeployFlags, labelsOf, type PolicyFlags, policyOptionsOf } from './deploy-flags.ts';
import { emptyFilesAmong } from './empty-values.ts';
import { usage } from './flags.ts';
import { inputOptions } from './input-options.ts';
import { print } from './output.ts';
import { type AppRun, runApp } from './run-app.ts';
import { printWarning, showDiff } from './show-diff.ts';
import { userSourceContext } from './source-context.ts';

type Flags = DeployFlags & ChartFlags & { chart: string };

function releaseOptionsOf(flags: PolicyFlags & ReleaseFlags, client: KubeClient, release: ReleaseName): ReleaseOptions {
  const options = policyOptionsOf(flags, client);
  const { filter, keepGoingAfter: _, revisionsToKeep, ...policy } = options.policy;
  if (filter) throw wholeOnly('a filter');
  return {
    ...options,
    release,
    policy: {
      ...policy,
      // Only when it is spelt out does --wait mean what it does to Helm.
      helmWait: flags.wait === true,
      skipHooks: flags.hooks === false,
      maxHistory: flags.historyMax ?? revisionsToKeep,
    },
  };
}

async function chartOptionsOf(flags: Flags, client: KubeClient, signal: AbortSignal): Promise<DeployReleaseOptions> {
  const { file, patch, intoNs, mapNs, prevApp, allowCheck } = flags;
  if (file) {
    throw new StrakeError('-f names manifests, and cannot be used with --chart', {
      code: 'usage',
      waysOn: ["give the chart's values with --values FILE"],
    });
  }
  const unfit = {
    '--patch': patch,
    '--into-ns': intoNs,
    '--map-ns': mapNs,
    '--prev-app': prevApp,
    '--allow-check': allowCheck,
  };
  for (const [name, value] of Object.entries(unfit)) if (value) throw wholeOnly(name);
  const sources = userSourceContext(flags, signal);
  const options = releaseOptionsOf(flags, client, { name: flags.app, namespace: flags.namespace || client.namespace });
  const { release: source } = await releaseSourceOf(flags.chart, flags, inputOptions(flags, signal));
  const empty = emptyFilesAmong(source.values);
  await refuseEmptiedSinceDeploy(client, options.app, empty, signal);
  return {
    ...options,
    input: {
      ...source,
      memo: { empty: empty.map(({ name }) => name) },
      kappConfig: await readKappConfig(flags, signal),
      labels: labelsOf(flags),
    },
    policy: {
      ...options.policy,
      checkCrdUpgrades: flags.preflight?.includes('CRDUpgradeSafety'),
      createNamespace: flags.createNamespace,
      skipCRDs: flags.skipCrds,
      takeOwnership: flags.takeOwnership,
      force: flags.forceUpgrade,
    },
    sources,
    signal,
  };
}

async function readKappConfig({ kappConfig = [] }: ChartFlags, signal: AbortSignal): Promise<Manifest[]> {
  const options = inputOptions({}, signal);
  const read = async (path: string) => {
    const documents = await parseFiles(await readSettings(path, options), options);
    if (documents.length === 0)
      throw usage(`${path} holds no kapp Config`, 'to deploy without one, leave the flag out');
    return documents;
  };
  return (await Promise.all(kappConfig.map(read))).flat();
}

function wholeOnly(what: string): StrakeError {
  return new StrakeError(`${what} cannot be used on a Helm release, which is deployed and deleted as a whole`, {
    code: 'usage',
    waysOn: ['leave it out; values and --patches change what a chart makes'],
  });
}

/** Prints what deploying the chart would change, and says whether there is anything. */
export async function diffChart(
  client: KubeClient,
  flags: Flags & { markdown?: boolean },
  signal: AbortSignal,
): Promise<boolean> {
  const plan = await planRelease(client, { ...(await chartOptionsOf(flags, client, signal)), onEvent: printWarning });
  announce(plan, flags);
  return showDiff(client, plan.options, flags);
}

export async function deployChart(client: KubeClient, flags: Flags, signal: AbortSignal): Promise<void> {
  const options = await chartOptionsOf(flags, client, signal);
  await runRelease({ client, app: options.app, flags, signal, done: 'Deployed' }, (hooks) =>
    deployRelease(client, { ...options, ...hooks }),
  );
}

async function runRelease(
  run: Omit<AppRun, 'run'>,
  act: (hooks: Parameters<AppRun['run']>[0] & { onPlan(plan: ReleasePlan): void }) => Promise<ReleaseResult>,
): Promise<void> {
  const { flags } = run;
  let notes = '';
  await runApp({
    ...run,
    hasLogs: flags.logsAll,
    async run(hooks) {
      const result = await act({ ...hooks, onPlan: (plan) => announce(plan, flags) });
      const { outcome, release } = result;
      if (outcome !== 'declined' && (release?.operation === 'install' || release?.operation === 'upgrade'))
        notes = release.notes;
      return result;
    },
  });
  if (notes.trim() && !flags.json) print(`\nNOTES:\n${notes.trim().split('\n').map(printable).join('\n')}`);
}

function announce(
  { operation, chart, revision, reasons }: ReleasePlan,
  flags: { json?: boolean; markdown?: boolean },
): void {
  if (operation === 'none' || flags.json || flags.markdown) return;
  const shown = reasons.length > 5 ? [...reasons.slice(0, 5), `${reasons.length - 5} more`] : reasons;
  const why = operation === 'upgrade' ? ` (${shown.join(', ')})` : '';
  const what = {
    install: 'Install',
    upgrade: 'Upgrade to',
    rollback: 'Roll back to',
    takeover: 'Take over',
    delete: 'Delete',
  }[operation];
  print(printable(`${what} ${chart.name} ${chart.version}, as revision ${revision}${why}`));
}
