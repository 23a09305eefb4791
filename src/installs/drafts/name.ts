// The name of a new install.
import { carvel, helmKinds } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import type { StoredRecord } from '../../deploy/index.ts';
import { unlessOutOfReach } from '../../kube/index.ts';
import { findInstall } from '../find.ts';
import { catalogKindOf } from '../kinds/from-catalog.ts';
import { installKinds } from '../kinds/table.ts';
import type { DraftContext } from './draft.ts';

type Scope = Pick<DraftContext, 'client' | 'namespace' | 'signal'>;

/** A PackageInstall and a Release get the same names generated for their accounts and values, so they cannot share one. */
export async function checkNewName({ client, namespace, signal }: Scope, name: string, longest: number): Promise<void> {
  if (name.length > longest || !/^[a-z\d]([-a-z\d]*[a-z\d])?$/.test(name)) {
    throw new StrakeError(`a name takes up to ${longest} lower-case letters, digits and inner hyphens`, {
      code: 'invalid',
    });
  }
  for (const type of [carvel.packageInstall, helmKinds.release, carvel.app]) {
    const reading = client.get(type, { namespace, name }, { metadataOnly: true, signal });
    if (await reading.catch(unlessOutOfReach)) throw taken(`${type.kind} ${namespace}/${name}`);
  }
}

/** Throws if an install of any kind that the user may see has the name. The new one would take its objects over. */
export async function refuseTakenName(scope: Scope, name: string): Promise<void> {
  const { namespace } = scope;
  const found = await Promise.all(
    installKinds.map((kind) => findInstall(scope, { kind, namespace, name }).catch(unlessOutOfReach)),
  );
  const namesake = found.find((install) => install && !isFailedAttempt(install.record));
  if (namesake) throw taken(namesake.title);
}

/** A direct install from the catalog that has never succeeded may be tried again. */
export function isFailedAttempt(record: StoredRecord | undefined): boolean {
  return Boolean(catalogKindOf(record) && record?.head.revisions.every(({ status }) => status !== 'succeeded'));
}

function taken(title: string): StrakeError {
  return new StrakeError(`the ${title} exists already`, {
    code: 'exists',
    waysOn: ['choose another name, or upgrade that one'],
  });
}
