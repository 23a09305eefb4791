// What an App or a Release has deployed here, where that object is in another cluster, is hidden, or has let go.
import { StrakeError } from '../../base/index.ts';
import { describeApp, type StoredRecord } from '../../deploy/index.ts';
import { hasStatus, unlessForbidden } from '../../kube/index.ts';
import type { Caller, Install, Kind } from '../install.ts';
import type { Holdable } from '../objects/controls.ts';
import { declaredInLabel } from '../objects/namesakes.ts';
import { describeTarget, targetTypes } from '../objects/target.ts';
import { installOfRecord } from './direct.ts';
import { declarersOf, locate, records } from './records.ts';

export const record: Kind = {
  noun: 'record of an App or a Release',
  source: records,
  async find(caller, { namespace, name }) {
    const located = await Promise.all(
      (['app', 'release'] as const).map((kind) => locate(caller, { kind, namespace, name })),
    );
    const stored = located.find(({ record }) => record)?.record;
    const install = stored && (await installOfRecord(caller, stored));
    if (!install) return undefined;
    const keptBy = await findDeclarer(caller, stored);
    // An App reaches another cluster only through a kubeconfig, and is then out of sight from here.
    const isRemote = stored.head.app.kind === 'app' && stored.object.metadata.labels?.[declaredInLabel];
    const refuse = () => {
      throw new StrakeError(
        `the ${describeApp(stored.head.app)} is run from another cluster, which would undo the change`,
        {
          code: 'unsupported',
          waysOn: [
            'make the change in that cluster',
            `if it is gone from there: strake list --orphaned --delete -a ${name} -n ${namespace}`,
          ],
        },
      );
    };
    return { ...install, keptBy, ...(isRemote && { rollBack: refuse, delete: refuse }) };
  },
};

/** The App or Release that writes this record, unless it is known to be gone. One that is hidden is taken to live. */
export async function findDeclarer(
  { client, signal }: Caller,
  { head, object }: StoredRecord,
): Promise<Install['keptBy']> {
  const target = declarersOf(head.app, object).at(-1) as Holdable | undefined;
  if (!target) return undefined;
  const lives = await client
    .get(targetTypes[target.kind], target, { metadataOnly: true, signal })
    .catch((error) => !hasStatus(error, 404) && (unlessForbidden(error) ?? true));
  return lives ? { ...target, title: describeTarget(target) } : undefined;
}
