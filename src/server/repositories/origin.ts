import { objectAt, StrakeError } from '../../base/index.ts';
import { globalNamespaceOf } from '../../catalog/index.ts';
import { type Repository, secretNameOf, sourceOf } from '../../installs/index.ts';
import { findChart, findPackage, type PackageId, provenanceOf, type RequestScope } from '../catalog/index.ts';
import { readRepository } from './changes.ts';
import { settingsOf } from './settings.ts';
import type { Origin } from './wire.ts';

/** The repository that offers a package here, in the form in which another cluster can add it. */
export async function readOrigin(scope: RequestScope, { kind, name }: PackageId): Promise<Origin> {
  const [{ namespace, ...origin }, globalNamespace] = await Promise.all([
    kind === 'helm'
      ? findChart(scope, name).then(({ repository }) => originOf(repository))
      : packageOrigin(scope, name),
    globalNamespaceOf(scope.client, scope.signal),
  ]);
  return { ...origin, global: namespace === globalNamespace };
}

type Found = Omit<Origin, 'global'> & { namespace: string | undefined };

async function packageOrigin(scope: RequestScope, refName: string): Promise<Found> {
  const [provenance] = (await findPackage(scope, refName)).versions.flatMap((one) => provenanceOf(one) ?? []);
  if (!provenance) throw new StrakeError(`${refName} was added by hand, not by a repository`, { code: 'unsupported' });
  const { name, namespace, url } = provenance;
  try {
    return originOf(await readRepository({ ...scope, namespace }, { kind: 'carvel', name }));
  } catch (error) {
    // Everyone may read the global packages, but not their repositories. Each package has its address, without a tag.
    if (!(error instanceof StrakeError && error.code === 'forbidden' && url)) throw error;
    const type = !/^\w+(:\/\/|@)/.test(url) ? 'imgpkgBundle' : /\.(tgz|tar|gz|zip)$/.test(url) ? 'http' : 'git';
    return { form: { name, type, url }, namespace, needsLogin: false };
  }
}

function originOf(repository: Repository): Found {
  const files = objectAt(sourceOf(repository).source, 'paths') as Record<string, string> | undefined;
  return {
    form: { ...settingsOf(repository), paused: undefined, files },
    namespace: repository.metadata.namespace,
    needsLogin: secretNameOf(repository) !== undefined,
  };
}
