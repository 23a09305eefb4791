import { type AppLike, keyedData, placementOf } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import type { Placement } from '../../deploy/index.ts';
import { builtin, type KubeClient, type ResourceType, unlessForbidden } from '../../kube/index.ts';
import { type Manifest, originNamed, parseManifests, type Resource } from '../../manifest/index.ts';
import { isStillCurrent, type ProgramLimits, parseTemplateSteps, type RenderJobs, render } from '../../render/index.ts';
import { fetchSteps, parseFetchSteps, type SourceContext } from '../../sources/index.ts';
import type { Site } from '../objects/site.ts';
import { clusterFacts } from './cluster-facts.ts';
import { isRenderMemo, placementKey, recallRendered } from './last-render.ts';
import { appLookups, previewReader } from './lookups.ts';
import { borrowLogins, holdsLogins, withPlaceholders } from './pull-secrets.ts';

/** What it takes to fetch and render outside the controller. */
export interface Workbench {
  /** Secrets and ConfigMaps are read from the App's namespace, whatever this says. */
  sources: SourceContext;
  jobs?: RenderJobs;
  limits?: Partial<ProgramLimits>;
  /** A placeholder Secret may be made for a moment, to get the registry logins that are exported to the namespace. */
  borrowsLogins?: boolean;
}

export interface Preview {
  manifests: readonly Manifest[];
  placement: Partial<Placement>;
}

/** `unwritten` are Secrets that stand in for those of the cluster. */
type Subject = AppLike & { site: Site; unwritten?: readonly Resource[] };

/** What the controller would deploy for an App. A registry that refuses the caller gets the controller's logins. */
export async function previewApp(client: KubeClient, app: Subject, workbench: Workbench): Promise<Preview> {
  try {
    return await renderApp(client, app, workbench);
  } catch (error) {
    const { name = '', namespace = '' } = app.metadata;
    const { signal } = workbench.sources;
    const { steps: fetch, names } = withPlaceholders(name, app.spec.fetch ?? []);
    const isRefusal = error instanceof StrakeError && (error.code === 'unauthorized' || error.code === 'forbidden');
    if (!isRefusal || !names[0]) throw error;
    const present = await client.get(builtin.secret, { namespace, name: names[0] }, { signal }).catch(unlessForbidden);
    const logins = present ?? (workbench.borrowsLogins ? await borrowLogins(client, namespace, signal) : undefined);
    if (!holdsLogins(logins)) throw error;
    const unwritten = [...(app.unwritten ?? []), ...names.map((name) => ({ ...logins, metadata: { name } }))];
    return renderApp(client, { ...app, spec: { ...app.spec, fetch }, unwritten }, workbench);
  }
}

async function renderApp(
  client: KubeClient,
  app: Subject,
  { sources: given, jobs, limits }: Workbench,
): Promise<Preview> {
  const { metadata, spec, site, unwritten = [] } = app;
  const { name = '', namespace = '' } = metadata;
  const { signal } = given;
  const read = async (type: ResourceType, name: string) =>
    unwritten.find(({ kind, metadata }) => kind === type.kind && metadata.name === name) ??
    (await client.get(type, { namespace, name }, { signal }));
  const sources: SourceContext = {
    ...given,
    // A package is someone else's code, whoever renders it.
    tenantGuard: true,
    secretsApart: true,
    readSecret: async (name) => keyedData(await read(builtin.secret, name)),
    readConfigMap: async (name) => keyedData(await read(builtin.configMap, name)),
  };
  const steps = parseTemplateSteps(spec.template);
  const files = await fetchSteps(parseFetchSteps(spec.fetch), sources);
  const cluster = clusterFacts(async () => site.client, signal);
  const lookups = appLookups(
    previewReader(site.client, { namespace, name: spec.serviceAccountName }, signal),
    site.app,
  );
  const context = { app: { uid: unknownUid, ...metadata, name, namespace }, sources, cluster, lookups, jobs, limits };
  const placement = placementOf(spec, site.app.namespace);
  // The controller would not render again, so the values that a chart makes by chance would stay. Stored resources are in
  // their namespaces already, and cannot be mapped a second time.
  const isByChance = steps.some(({ kind }) => kind === 'helmTemplate');
  const last = isByChance && !placement.map ? await recallRendered(site.client, site.app, signal) : undefined;
  const memo = isRenderMemo(last?.memo) && last.memo.placement === placementKey(placement) && last.memo;
  if (last?.resources && memo && (await isStillCurrent(memo.fingerprint, { ...files, steps }, context))) {
    const origin = originNamed(`revision ${last.number}`);
    return { manifests: last.resources.map((resource) => ({ resource, origin })), placement };
  }
  const { output } = await render({ ...files, steps }, context);
  return {
    manifests: parseManifests(output.text, output.name, () => {}),
    placement,
  };
}

const unknownUid = '00000000-0000-0000-0000-000000000000';
