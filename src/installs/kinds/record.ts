// What an App or a Release has deployed here, where that object is in another cluster, is hidden, or has let go.
import { StrakeError } from '../../base/index.ts';
import { describeApp, findRecord, mayBeDeclaredElsewhere, type StoredRecord } from '../../deploy/index.ts';
import { hasStatus, unlessForbidden } from '../../kube/index.ts';
import type { Caller, Install, Kind } from '../install.ts';
import type { Holdable } from '../objects/controls.ts';
import { describeTarget, targetTypes } from '../objects/target.ts';
import { installOfRecord } from './direct.ts';
import { declarersOf, records } from './records.ts';

export const record: Kind = {
  noun: 'record of an App or a Release',
  source: records,
  async find(caller, { namespace, name }) {
    const found = await Promise.all(
      (['app', 'release'] as const).map((kind) =>
        findRecord(caller.client, { kind, namespace, name }, caller.signal).catch(unlessForbidden),
      ),
    );
    const stored = found.find((one) => one !== undefined);
    const install = stored && (await installOfRecord(caller, stored));
    return install && { ...install, ...(await guardOf(caller, stored)) };
  },
};

/** What keeps a change from being made to this record's objects while its App or Release may live. */
export async function guardOf(
  caller: Caller,
  stored: StoredRecord,
): Promise<Partial<Pick<Install, 'keptBy' | 'isRunFromElsewhere' | 'rollbackOptions' | 'rollBack' | 'delete'>>> {
  const keptBy = await findDeclarer(caller, stored);
  if (!mayBeDeclaredElsewhere(stored)) return { keptBy };
  const { app } = stored.head;
  const refuse = () => {
    throw new StrakeError(`the ${describeApp(app)} is run from another cluster, which would undo the change`, {
      code: 'unsupported',
      waysOn: [
        'make the change in that cluster',
        `if it is gone from there: strake list --orphaned --delete -a ${app.name} -n ${app.namespace}`,
      ],
    });
  };
  return { keptBy, isRunFromElsewhere: true, rollbackOptions: refuse, rollBack: refuse, delete: refuse };
}

/** The App or Release that writes this record, unless it is known to be gone. One that is hidden is taken to live. */
async function findDeclarer({ client, signal }: Caller, { head, object }: StoredRecord): Promise<Install['keptBy']> {
  const target = declarersOf(head.app, object).at(-1) as Holdable | undefined;
  if (!target) return undefined;
  const lives = await client
    .get(targetTypes[target.kind], target, { metadataOnly: true, signal })
    .catch((error) => !hasStatus(error, 404) && (unlessForbidden(error) ?? true));
  return lives ? { ...target, title: describeTarget(target) } : undefined;
}
