// From a repository's source to its offer, for a sync and for its preview alike.

import type { PackageRepository } from '../../../api/index.ts';
import type { JsonObject } from '../../../base/index.ts';
import type { Rendered, RenderRequest } from '../../../installs/index.ts';
import { clusterFacts } from '../../../installs/index.ts';
import type { KubeClient } from '../../../kube/index.ts';
import type { TemplateStep } from '../../../render/index.ts';
import { parseImageRef, parseSource, type Source } from '../../../sources/index.ts';
import { type Offer, offerOf } from './offer.ts';

/** `fetch` is the spec's, with any pull Secret put in. */
export function recipeOf(
  { metadata: { namespace = '', name } }: PackageRepository,
  fetch: JsonObject | undefined,
  client: KubeClient,
  signal: AbortSignal,
): { recipe: RenderRequest; offerIn(rendered: Rendered): Offer } {
  const source = parseSource(fetch, { path: ['spec', 'fetch'] });
  const cluster = clusterFacts(async () => client, signal);
  return {
    recipe: { app: { namespace, name }, fetch: [{ source }], template: stepsFor(source), cluster },
    offerIn(rendered) {
      const resources = rendered.manifests().map(({ resource }) => resource);
      return offerOf(resources, { namespace, name, origin: originOf(source) });
    },
  };
}

/** A copied bundle's lock points at the copies, and so then do its Packages. No other image is looked up. */
function stepsFor({ kind }: Source): TemplateStep[] {
  const evaluate: TemplateStep = { kind: 'ytt', paths: ['packages'], ignoreUnknownComments: true };
  const relocate: TemplateStep = { kind: 'kbld', paths: ['-', '.imgpkg/images.yml'], lockedOnly: true };
  return kind === 'imgpkgBundle' ? [evaluate, relocate] : [evaluate];
}

/** Without a tag, so that a new release rewrites only the Packages that it changes; and without credentials. */
function originOf(source: Source): string {
  if (source.kind === 'git' || source.kind === 'http')
    return source.url.replace(/\/\/[^/]*@/, '//').replace(/[?#].*/s, '');
  if (source.kind !== 'image' && source.kind !== 'imgpkgBundle') return source.kind;
  const { registry, repository } = parseImageRef(source.image);
  return `${registry}/${repository}`;
}
