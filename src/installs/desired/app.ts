// From an App to its desired state.

import { hash } from 'node:crypto';
import { type AppLike, annotations, type DeploySettings, deploySettingsOf } from '../../api/index.ts';
import { canonicalJson, clipped } from '../../base/index.ts';
import type { RevisionSource } from '../../deploy/index.ts';
import { parseTemplateSteps } from '../../render/index.ts';
import { parseFetchSteps, type Resolved, showUrl } from '../../sources/index.ts';
import { declaredInLabel, homeOf } from '../objects/namesakes.ts';
import { isRemote } from '../objects/site.ts';
import type { DesiredManifests } from '../plan/desired-state.ts';
import { type AppContext, type PackageOrigin, type ResolvedSpec, type SpecContext, sourcesIn } from './context.ts';
import { refuseEmptied } from './emptied-inputs.ts';
import { isRenderMemo, placementKey, recallRendered } from './last-render.ts';
import { appLookups } from './lookups.ts';
import { checkedValuesOf, packageCeilingsOf } from './package-rules.ts';
import { describeResolved, mayGenerateValues, type Rendered, Renderer, type RenderRequest } from './renderer.ts';

export interface ResolvedApp extends ResolvedSpec<DesiredManifests> {
  rendered: Rendered;
  /** That of the Package which it comes from. */
  version?: string;
}

/** What the controller keeps from one run of an App to the next, so that an unchanged App costs nothing. */
export interface AppCache {
  renderer?: Renderer;
  /** Only the sync period has passed, so the App, its Secrets and its ConfigMaps are as they were. */
  isIdle?: boolean;
  /** The App's status tells of no deploy, so the history is not worth a request. */
  isNew?: boolean;
  recall?: typeof recallRendered;
}

/** Fetches and renders, unless the last render is still current. A hold by `spec.rollback` is not taken into account. */
export async function resolveApp(app: AppLike, context: AppContext, cache: AppCache = {}): Promise<ResolvedApp> {
  const { renderer = new Renderer(), isIdle } = cache;
  const origin = await context.originOf(app);
  const settings = appSettingsOf(app, origin, context.site.app.namespace, context.settings);
  const values = await checkedValuesOf(app, origin, context);
  const run = { ...context, sources: sourcesIn(app.metadata.namespace ?? '', context.sources, context) };
  const rendered =
    (isIdle && renderer.watched) || (await renderer.render(renderRequestOf(app, settings, context, cache), run));
  return resolvedAppOf(app, context.site.app, settings, rendered, values);
}

/** The App's own options, over the manager's and under all ceilings. `namespace` is that of its record. */
export function appSettingsOf(
  app: AppLike,
  origin: PackageOrigin,
  namespace: string,
  manager: SpecContext['settings'],
): DeploySettings {
  const settings = deploySettingsOf(app, {
    namespace,
    rawOptions: manager.deployRawOptions,
    ceilings: [...packageCeilingsOf(app, origin), ...manager.ceilings],
  });
  if (isRemote(app.spec)) settings.input.labels = { ...settings.input.labels, [declaredInLabel]: homeOf(app) };
  return settings;
}

/** Stands in for the UID of an App that is yet to be made. */
const unknownUid = '00000000-0000-0000-0000-000000000000';

function renderRequestOf(
  app: AppLike,
  { input, policy }: DeploySettings,
  { site, cluster, lookups, folder, sources: { signal } }: AppContext,
  { isNew, recall: readLast = recallRendered }: AppCache,
): RenderRequest {
  const { name = '', namespace = '', uid = unknownUid, labels, annotations } = app.metadata;
  const [fetch, template] = [parseFetchSteps(app.spec.fetch), parseTemplateSteps(app.spec.template)];
  const recall: RenderRequest['recall'] = async () => {
    const last = await readLast(site.client, site.app, signal);
    if (!last) return undefined;
    const { number, description, resources, memo } = last;
    return {
      revision: resources && { number, resources, memo: isRenderMemo(memo) ? memo : undefined },
      isFrom: (resolved) => describe(app, resolved) === description,
    };
  };
  return {
    ...{ fetch, folder, template, cluster },
    app: { name, namespace, uid, labels, annotations },
    lookups: appLookups(lookups, site.app),
    placement: placementKey(input.placement, policy.filter && app.spec.deploy?.[0]?.kapp?.rawOptions),
    // An App that was restored from a backup looks new. Where passwords are at stake, the history is read anyway.
    recall: !isNew || mayGenerateValues(template) ? recall : undefined,
    checkEmpty(inputs, before) {
      const refused = inputs.filter(({ holds }) => holds === 'values' || !policy.allowEmpty);
      refuseEmptied(refused, before, { namespace, name });
    },
  };
}

/** A function of its own, so that the closure keeps nothing of the run alive. */
function resolvedAppOf(
  app: AppLike,
  ref: DesiredManifests['app'],
  settings: DeploySettings,
  rendered: Rendered,
  values: string | undefined,
): ResolvedApp {
  const { memo, mask, resolved, isRecalled } = rendered;
  const version = app.metadata.annotations?.[annotations.packageVersion];
  return {
    ...{ rendered, mask, version },
    id: hash('sha256', canonicalJson([app.metadata.generation, memo.fingerprint])).slice(0, 16),
    desiredState: () => ({
      app: ref,
      format: 'manifests',
      input: {
        ...settings.input,
        // A stored revision's resources have been moved to their namespaces already.
        placement: isRecalled ? undefined : settings.input.placement,
        manifests: rendered.manifests(),
        description: describe(app, resolved),
        source: sourceOf(app, resolved),
        attachment: version ? { version, values } : undefined,
        memo,
        historyFirst: rendered.hasGeneratedValues,
      },
      // A stored revision holds only what passed the filter, and what it lacks must not be pruned.
      policy: isRecalled && settings.policy.filter ? { ...settings.policy, prune: false } : settings.policy,
    }),
  };
}

/** How the history describes a deploy. */
function describe({ metadata }: AppLike, resolved: readonly Resolved[]): string {
  const { [annotations.packageRefName]: refName, [annotations.packageVersion]: version } = metadata.annotations ?? {};
  return clipped(refName ? `${refName} ${version}` : resolved.map(describeResolved).join(', '), 200);
}

/** The first fetch step that is not inline. An App that comes from a Package goes by that Package's name and version. */
function sourceOf({ metadata, spec }: AppLike, resolved: readonly Resolved[]): RevisionSource {
  const { [annotations.packageRefName]: name, [annotations.packageVersion]: version } = metadata.annotations ?? {};
  const index = resolved.findIndex(({ kind }) => kind !== 'inline');
  const source = parseFetchSteps(spec.fetch)[index]?.source;
  const fetched = revisionSourceOf(resolved[index], source && 'url' in source ? showUrl(source.url) : '');
  const ref = source?.kind === 'git' && source.ref;
  return { ...fetched, ...(ref && { version: ref }), ...(name && { name, version }) };
}

function revisionSourceOf(resolved: Resolved | undefined, url: string): RevisionSource {
  switch (resolved?.kind) {
    case 'git':
      return { name: url, version: resolved.tags[0], commit: resolved.commit };
    case 'http':
      return { name: url, digest: `sha256:${resolved.sha256}` };
    case 'image':
    case 'imgpkgBundle':
      return { name: resolved.image.replace(/@.*/, ''), version: resolved.tag, digest: resolved.digest };
    case 'helmChart':
      return { name: resolved.name, version: resolved.version, digest: resolved.digest };
    default:
      return { name: 'inline files' };
  }
}
