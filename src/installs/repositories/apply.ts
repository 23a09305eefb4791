import type { HelmRepository, PackageRepository } from '../../api/index.ts';
import { carvel, helmKinds, typeMetaOf } from '../../api/index.ts';
import { type JsonObject, objectAt, StrakeError, stringAt } from '../../base/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { unlessOutOfReach } from '../../kube/index.ts';
import type { Resource } from '../../manifest/index.ts';
import { parseConstraints, parseImageRef, parseUrl, showUrl } from '../../sources/index.ts';
import { replaceSpec } from '../objects/replace-spec.ts';
import { fieldManager, findTarget, type Reconciled, type Target, targetTypes } from '../objects/target.ts';
import { extendLogin, refuseMovedLogin, sourceOf } from './logins.ts';

/** A repository in a bundle. Whatever is absent stays as it is. */
interface BundleSettings {
  url?: string;
  /** For a URL without a tag or a digest: the highest tag within these is followed. */
  constraints?: string;
  secretName?: string;
}

function draftPackageRepository(
  { namespace, name }: Target,
  settings: BundleSettings,
  live?: PackageRepository,
): Resource {
  const { url, constraints, secretName } = settings;
  const present = live && sourceOf(live);
  const login = secretName !== undefined && { secretRef: secretName ? { name: secretName } : undefined };
  const withFetch = (fetch: JsonObject) => ({
    ...typeMetaOf(carvel.packageRepository),
    metadata: { name, namespace },
    spec: { ...live?.spec, fetch },
  });
  if (present && url === undefined && !constraints)
    return withFetch({ [present.type]: { ...present.source, ...login } });

  const before = objectAt(live?.spec.fetch, 'imgpkgBundle');
  const image = url ?? stringAt(before, 'image');
  if (!image)
    throw new StrakeError("a repository needs its bundle's address", { code: 'usage', waysOn: ['add --url'] });
  const { tag, digest } = parseImageRef(image);
  if (constraints) parseConstraints(constraints);
  const followed = constraints
    ? { semver: { ...objectAt(before, 'tagSelection', 'semver'), constraints } }
    : (before?.tagSelection ?? { semver: { constraints: '>0.0.0' } });
  return withFetch({
    imgpkgBundle: { ...before, image, tagSelection: tag || digest ? undefined : followed, ...login },
  });
}

/** A repository of charts. Whatever is absent stays as it is. */
interface ChartsSettings {
  url?: string;
  secretName?: string;
  /** The only charts to list. A registry has no index, and needs them. */
  charts?: string[];
  skipTlsVerify?: boolean;
}

function draftHelmRepository({ namespace, name }: Target, settings: ChartsSettings, live?: HelmRepository): Resource {
  const { url = live?.spec.url, charts = live?.spec.charts, secretName = live?.spec.secretRef?.name } = settings;
  if (!url) throw new StrakeError('a repository needs its address', { code: 'usage', waysOn: ['add --url'] });
  const { protocol, password } = parseUrl(url, ['https', 'http', 's3', 'oci']);
  if (password) {
    throw new StrakeError("whoever may browse the catalog could read the login in the repository's address", {
      code: 'usage',
      waysOn: ['put it into a Secret with the keys username and password, and name that with --secret-ref'],
    });
  }
  if (protocol === 'oci:' && !charts?.length)
    throw new StrakeError('a registry has no index of its charts', {
      code: 'usage',
      waysOn: ['name each with --chart'],
    });
  const spec = {
    ...live?.spec,
    ...{ url, charts, secretRef: secretName ? { name: secretName } : undefined },
    insecureSkipTLSVerify: settings.skipTlsVerify ?? live?.spec.insecureSkipTLSVerify,
  };
  return { ...typeMetaOf(helmKinds.helmRepository), metadata: { name, namespace }, spec };
}

/** What these settings make of a repository of either kind. It throws if that could not be synced. */
export function draftRepository(
  target: Target<RepositoryKind>,
  settings: BundleSettings & ChartsSettings,
  live?: Reconciled[RepositoryKind],
): Resource {
  return target.kind === 'helmRepository'
    ? draftHelmRepository(target, settings, live as HelmRepository | undefined)
    : draftPackageRepository(target, settings, live as PackageRepository | undefined);
}

/** Creates or updates a repository, and asks for a sync. */
export async function applyRepository(
  client: KubeClient,
  target: Target<RepositoryKind>,
  settings: BundleSettings & ChartsSettings,
  signal: AbortSignal,
): Promise<void> {
  const live = await findTarget(client, target, signal);
  const draft = draftRepository(target, settings, live);
  const [type, spec] = [targetTypes[target.kind], objectAt(draft, 'spec') ?? {}];
  const wayOn = (secret: string) =>
    `add --secret-ref ${secret} to send it there, name another Secret, or give '' for none`;
  if (settings.secretName) await extendLogin({ client, signal }, target.namespace, { spec });
  else if (live) await refuseMovedLogin({ client, signal }, live, { spec }, wayOn);
  if (live) await replaceSpec(client, type, live, spec, signal);
  else await client.create(type, draft, { fieldManager, signal });
}

export type RepositoryKind = 'packageRepository' | 'helmRepository';

/** Which kind of repository has a name; the PackageRepository, where both do. */
export async function repositoryKindOf(
  client: KubeClient,
  name: Omit<Target, 'kind'>,
  signal?: AbortSignal,
): Promise<RepositoryKind | undefined> {
  if (await findTarget(client, { ...name, kind: 'packageRepository' }, signal)) return 'packageRepository';
  const found = await findTarget(client, { ...name, kind: 'helmRepository' }, signal).catch(unlessOutOfReach);
  return found && 'helmRepository';
}

/** Where a repository, or one step of an App, is fetched from: `imgpkgBundle registry.example.com/shop:1.0`. */
export function describeSource(step: JsonObject): string {
  const [kind = ''] = Object.keys(step).filter((key) => key !== 'path');
  const field = (...path: string[]) => stringAt(step, kind, ...path);
  const address = field('image') ?? field('url') ?? field('name');
  const selection = field('tagSelection', 'semver', 'constraints') ?? field('refSelection', 'semver', 'constraints');
  const words = [kind, address && showUrl(address), field('ref') ?? field('version') ?? selection];
  return words.filter(Boolean).join(' ');
}
