import { helmKinds, isReleasePaused, type Release, typeMetaOf } from '../../api/index.ts';
import { StrakeError, valueAt } from '../../base/index.ts';
import {
  deployAccess,
  engineSettingsOf,
  fieldManager,
  generatedName,
  helmSettingsOf,
  readPullSecret,
  readReleaseValues,
  replacedBy,
  writeSecret,
} from '../../installs/index.ts';
import { builtin, type ObjectName, type ResourceType } from '../../kube/index.ts';
import type { Resource } from '../../manifest/index.ts';
import { type ChartAddress, replaceSpec, type Visit } from '../catalog/index.ts';
import { expected } from '../expected.ts';
import type { Draft, Rendering } from './installer.ts';
import { hasInlineValues, type KeptValues, planValues } from './release-values.ts';
import { fetchedChart, renderChart } from './render-chart.ts';
import type { DeployWish } from './wire.ts';
import { checkWritable } from './writable.ts';

interface Start {
  address: ChartAddress;
  present?: { live: Release; kept: KeptValues };
}

export async function draftRelease(visit: Visit, wish: DeployWish, { address, present }: Start): Promise<Draft> {
  const { client, namespace, signal } = visit;
  const live = present?.live;
  const install = { namespace, name: live?.metadata.name ?? wish.name ?? '' };
  if (live?.metadata.deletionTimestamp) throw new StrakeError(`${install.name} is being deleted`, { code: 'conflict' });
  const kind = live && !live.metadata.namespace ? 'clusterRelease' : 'release';
  const type = helmKinds[kind];
  const { parameters, secret } = planValues(install, wish.values, present);
  if (secret) await replacedBy(client, install, secret.after, signal);

  const serviceAccountName =
    wish.serviceAccount ?? (live ? live.spec.serviceAccountName : generatedName(install, 'sa'));
  const chart = { ...address.chart, version: wish.constraint || undefined };
  const forProvider = { ...address, ...parameters, chart, ...(wish.adopt && { takeOwnership: true }) };
  const spec = { ...live?.spec, rollback: undefined, forProvider, ...(type.namespaced && { serviceAccountName }) };
  // A new one lacks only what the server adds.
  const release = {
    ...typeMetaOf(type),
    metadata: live?.metadata ?? install,
    spec,
  } as Release;

  return {
    ...{ kind, name: install.name, isNew: !live },
    serviceAccount: release.spec.serviceAccountName,
    warnings: [
      ...(isReleasePaused(release) ? ['It is paused, so nothing changes until it is resumed.'] : []),
      ...(valueAt(live?.spec, 'rollback') ? ['This ends the rollback that holds it.'] : []),
      ...(hasInlineValues(forProvider)
        ? ['This Release has its values in its spec, where whoever may view it can read them, and no comment is kept.']
        : []),
      ...(await loginWarnings(visit, release)),
    ],
    checkAllowed: () => checkWritable(visit, type, release, !live),
    render: () => render(visit, release, { unwritten: secret?.after, isNew: !live }),
    async apply(access) {
      if (access) await deployAccess(client, access, 'widen', { signal });
      if (secret) await writeSecret(client, install, secret.during, signal);
      if (live) await replaceSpec(client, type, live, spec, signal);
      else await client.create(type, release, { fieldManager, signal });
      if (secret && present?.kept.key) await writeSecret(client, install, secret.after, signal);
    },
  };
}

/** The controller uses a login from another namespace only if that is shared with the Release's. */
async function loginWarnings({ client, signal }: Visit, { metadata, spec }: Release): Promise<string[]> {
  const { name, namespace } = spec.forProvider.chart.pullSecretRef ?? {};
  if (!name || !namespace || !metadata.namespace) return [];
  try {
    await readPullSecret(name, namespace, metadata.namespace, { read: (type, at) => client.get(type, at, { signal }) });
    return [];
  } catch (error) {
    expected(error);
    return [
      `The repository's login lies in ${namespace}. The controller can fetch the chart only if that login is shared with ${metadata.namespace}, which whoever manages the repository can arrange.`,
    ];
  }
}

async function render(
  visit: Visit,
  release: Release,
  { unwritten, isNew }: { unwritten: Resource | undefined; isNew: boolean },
): Promise<Rendering> {
  const { client, signal } = visit;
  const { forProvider, serviceAccountName } = release.spec;
  if (!serviceAccountName) {
    throw new StrakeError('it deploys through a provider config, whose cluster and identity are not yours', {
      code: 'unsupported',
    });
  }
  const read = async (type: ResourceType, name: ObjectName) =>
    unwritten && type === builtin.secret && name.name === unwritten.metadata.name
      ? { ...unwritten, metadata: { ...unwritten.metadata, name: name.name, uid: '', resourceVersion: '' } }
      : client.get(type, name, { signal });
  const [{ chart, ...context }, { values, set, patches }] = await Promise.all([
    fetchedChart(visit, forProvider),
    readReleaseValues(release, { read }),
  ]);
  const settings = helmSettingsOf(release, engineSettingsOf(release, { ceilings: [] }));
  const takeOwnership = forProvider.takeOwnership && !release.status?.atProvider?.ownershipTaken;
  const options = {
    ...settings,
    ...context,
    input: { ...settings.input, chart, values, set, patches },
    policy: { ...settings.policy, skipCRDs: forProvider.skipCRDs, takeOwnership },
    app: { kind: 'release', namespace: visit.namespace, name: release.metadata.name } as const,
  };
  return renderChart(visit, options, isNew);
}
