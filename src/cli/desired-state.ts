// From the flags of `deploy` and `diff` to what the app should be.
import { checkedValues, type DesiredState, parseFiles, readSettings, recordedOriginOf } from '../installs/index.ts';
import type { KubeClient } from '../kube/index.ts';
import type { Manifest } from '../manifest/index.ts';
import { type ChartFlags, releasePolicyOf } from './chart-flags.ts';
import { type DeployFlags, labelsOf, policyOptionsOf } from './deploy-flags.ts';
import { openFiles } from './file-source.ts';
import { usage } from './flags.ts';
import { inputOptions } from './input-options.ts';

export async function desiredStateOf(
  flags: DeployFlags & ChartFlags,
  client: KubeClient,
  signal: AbortSignal,
): Promise<DesiredState> {
  const { chart, file, patch, intoNs, mapNs, prevApp, allowCheck } = flags;
  if (!chart) return (await openFiles(flags, client, signal)).load();
  if (file)
    throw usage('-f names manifests, and cannot be used with --chart', "give the chart's values with --values FILE");
  const { app, policy: given } = policyOptionsOf(flags, client);
  const { filter, keepGoingAfter: _, revisionsToKeep: __, ...policy } = given;
  const unfit = {
    'a filter': filter,
    '--patch': patch,
    '--into-ns': intoNs,
    '--map-ns': mapNs,
    '--prev-app': prevApp,
    '--allow-check': allowCheck,
  };
  const [stray] = Object.entries(unfit).find(([, value]) => value) ?? [];
  if (stray) {
    throw usage(
      `${stray} cannot be used on a Helm release, which is deployed and deleted as a whole`,
      'leave it out; values and --patches change what a chart makes',
    );
  }

  const release = { name: flags.app, namespace: flags.namespace || client.namespace };
  const { releaseSourceOf } = await import('./chart-source.ts');
  const { release: made, source } = await releaseSourceOf(chart, flags, inputOptions(flags, signal));
  return {
    format: 'chart',
    app,
    input: {
      ...made,
      release,
      source: recordedOriginOf(source),
      memo: await checkedValues(client, app, made.values, signal),
      kappConfig: await readKappConfig(flags, signal),
      labels: labelsOf(flags),
    },
    policy: {
      ...policy,
      ...releasePolicyOf(flags),
      checkCrdUpgrades: flags.preflight?.includes('CRDUpgradeSafety'),
      createNamespace: flags.createNamespace,
      skipCRDs: flags.skipCrds,
      takeOwnership: flags.takeOwnership,
      force: flags.forceUpgrade,
    },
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
