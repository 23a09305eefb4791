// `helm template` answers `lookup` only with a cluster to talk to, and Helm 4 then takes that cluster's version and APIs
// too. So it talks to a relay that passes lookups on, and for the rest says what Helm would have assumed without it.

import { devNull } from 'node:os';
import { LRUCache } from 'lru-cache';
import { findProgram, groupBy, type Json, StrakeError, stringAt, stringsAt } from '../../base/index.ts';
import { parseYaml } from '../../manifest/index.ts';
import { type ClusterReply, withRelay } from '../chart/relay.ts';
import { notFound } from '../lookup.ts';
import type { RenderRun } from '../run.ts';
import type { Program } from './program.ts';

/** Helm's `.Capabilities`, keyed by the flags that they were rendered with. */
const knownCapabilities = new LRUCache<string, NonNullable<Json>>({ max: 16 });

/** Gives `template` what it must add to its flags and its environment. */
export async function withLookups(
  helm: Program,
  capabilityFlags: readonly string[],
  run: RenderRun,
  template: (flag: string, variables: NodeJS.ProcessEnv) => Promise<string>,
): Promise<string> {
  const capabilities = await capabilitiesUnder(capabilityFlags, helm);
  const read = async (target: string, accept: string): Promise<ClusterReply> => {
    const [path = ''] = target.split('?');
    if (path === '/version') return { status: 200, body: versionIn(capabilities) };
    if (/^\/apis?$/.test(path) && accept.includes('APIGroupDiscoveryList'))
      return { status: 200, body: groupsIn(capabilities, path === '/api') };
    // Helm goes on with an empty group and version for a kind that it has not found.
    const [, groupVersion, rest] =
      /^\/api\/(v1)(\/.+)?$/.exec(path) ?? /^\/apis\/([^/]+\/[^/]+)(\/.+)?$/.exec(path) ?? [];
    if (!groupVersion) return notFound;
    return rest ? findObjects(path, run) : findKinds(path, groupVersion, run);
  };
  return withRelay(read, run.context.sources.mask, (kubeconfig) =>
    template('--dry-run=server', {
      KUBECONFIG: helm.privateFile('kubeconfig', kubeconfig),
      KUBECACHEDIR: devNull,
      // With this driver and a history, Helm neither reads nor judges the objects that it has rendered.
      HELM_DRIVER: 'memory',
      HELM_MEMORY_DRIVER_DATA: helm.privateFile('history', '[]'),
    }),
  );
}

async function findObjects(path: string, { reads }: RenderRun): Promise<ClusterReply> {
  const reply = await reads.ask('lookup', path);
  if (reply.status === 403) {
    throw new StrakeError(`the chart's lookup is refused: ${stringAt(reply.body, 'message')}`, {
      code: 'forbidden',
      waysOn: ['give that right to the identity that deploys the chart'],
    });
  }
  return reply;
}

/** An API that is not served has no objects to find. Helm would fail on it, and the chart may be about to add it. */
async function findKinds(path: string, groupVersion: string, { reads }: RenderRun): Promise<ClusterReply> {
  const reply = await reads.ask('lookup', path);
  if (reply.status !== 404) return reply;
  return { status: 200, body: { kind: 'APIResourceList', apiVersion: 'v1', groupVersion, resources: [] } };
}

async function capabilitiesUnder(flags: readonly string[], helm: Program): Promise<Json> {
  const key = [findProgram('helm'), ...flags].join(' ');
  const known = knownCapabilities.get(key);
  if (known) return known;
  const probe = helm.privateFolder([
    ['Chart.yaml', '{apiVersion: v2, name: probe, version: 1.0.0}'],
    ['templates/capabilities.yaml', '{{ toJson .Capabilities }}'],
  ]);
  const [capabilities = {}] = parseYaml(await helm.output(['template', ...flags, '--', 'probe', probe]), 'helm');
  knownCapabilities.set(key, capabilities ?? {});
  return capabilities;
}

function versionIn(capabilities: Json): Json {
  const field = (name: string) => stringAt(capabilities, 'KubeVersion', name);
  return { gitVersion: field('Version'), major: field('Major'), minor: field('Minor') };
}

/** Helm lists `v1`, `apps/v1`, `v1/Pod` and `apps/v1/Deployment` side by side. This is discovery's form of them. */
function groupsIn(capabilities: Json, isCore: boolean): Json {
  const apis = stringsAt(capabilities, 'APIVersions').map((api) => {
    const parts = api.split('/');
    const [group = '', version = '', kind] = parts.length === 1 || parts[0] === 'v1' ? ['', ...parts] : parts;
    return { group, version, kind };
  });
  const groups = groupBy(
    apis.filter(({ group }) => (group === '') === isCore),
    ({ group }) => group,
  );
  const items = Array.from(groups, ([name, ofGroup]) => ({
    metadata: { name },
    versions: Array.from(
      groupBy(ofGroup, ({ version }) => version),
      ([version, ofVersion]) => ({
        version,
        freshness: 'Current',
        resources: ofVersion.flatMap(({ group, kind }) =>
          kind
            ? { resource: kind.toLowerCase(), responseKind: { group, version, kind }, scope: 'Cluster', verbs: [] }
            : [],
        ),
      }),
    ),
  }));
  return { kind: 'APIGroupDiscoveryList', apiVersion: 'apidiscovery.k8s.io/v2', metadata: {}, items };
}
