// What an App, a PackageInstall or a Release takes along when it is deleted, as far as the object itself says.
import { objectsAt, stringAt, stringsAt, valueAt } from '../../base/index.ts';
import { identityOf, type Resource } from '../../manifest/index.ts';
import { holdsData, isCustomResource, isNamespace, isStatefulSet } from '../kinds.ts';
import type { AppRef } from '../stamp.ts';

export interface Contents {
  /** The app whose record lists them. Undefined if that lies in another cluster. */
  app: AppRef | undefined;
  /** What the status says, for where there is no record to read. */
  mayHoldData: boolean;
}

/** Undefined if deleting the install leaves what it has deployed standing. */
export function contentsOf(install: Resource): Contents | undefined {
  return install.kind === 'Release' ? contentsOfRelease(install) : contentsOfApp(install);
}

function contentsOfApp(install: Resource): Contents | undefined {
  if (valueAt(install, 'spec', 'noopDelete') === true) return undefined;
  const { namespace = '', name = '' } = install.metadata;
  const kinds = objectsAt(install, 'status', 'deploy', 'kapp', 'associatedResources', 'groupKinds').map((one) => ({
    group: stringAt(one, 'group') ?? '',
    kind: stringAt(one, 'kind') ?? '',
  }));
  const canHoldData = [holdsData, isStatefulSet, isNamespace, isCustomResource];
  return {
    app: valueAt(install, 'spec', 'cluster', 'kubeconfigSecretRef') ? undefined : { kind: 'app', namespace, name },
    mayHoldData:
      identityOf(install).kind === 'App'
        ? kinds.some((kind) => canHoldData.some((test) => test(kind)))
        : stringAt(install, 'status', 'version') !== undefined,
  };
}

function contentsOfRelease(install: Resource): Contents | undefined {
  const given = valueAt(install, 'spec', 'managementPolicies');
  const policies = given ? stringsAt(install, 'spec', 'managementPolicies') : ['*'];
  const orphans = stringAt(install, 'spec', 'deletionPolicy') === 'Orphan';
  if (!policies.includes('Delete') && (orphans || !policies.includes('*'))) return undefined;
  const namespace =
    stringAt(install, 'status', 'release', 'namespace') ||
    stringAt(install, 'spec', 'forProvider', 'namespace') ||
    install.metadata.namespace ||
    'default';
  return {
    app: { kind: 'release', namespace, name: install.metadata.name ?? '' },
    mayHoldData: valueAt(install, 'status', 'atProvider', 'revision') !== undefined,
  };
}
