import type { DeployStatus } from '../../api/index.ts';
import { type AppRecord, appLabel } from '../../deploy/index.ts';
import { groupKindOf, parseKey } from '../../manifest/index.ts';

/** How tools that know kapp find an app's resources. */
export function associationsOf({ head, entries }: AppRecord): DeployStatus['kapp'] {
  const identities = [...entries.keys()].map(parseKey);
  const kinds = new Map(identities.map(({ group, kind }) => [groupKindOf({ group, kind }), { group, kind }]));
  const namespaces = [...new Set(identities.map(({ namespace }) => namespace || '(cluster)'))].sort();
  const most = 500;
  return {
    associatedResources: {
      label: `${appLabel}=${head.id}`,
      namespaces: namespaces.slice(0, most),
      groupKinds: [...kinds.values()].slice(0, most),
    },
  };
}
