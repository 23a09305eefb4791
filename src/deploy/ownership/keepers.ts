import { mapConcurrently, StrakeError } from '../../base/index.ts';
import { builtin, hasStatus, type KubeClient } from '../../kube/index.ts';
import { identityOf, type Key, keyOf, type LiveObject } from '../../manifest/index.ts';
import { findRecord } from '../record/store.ts';
import { describeApp, stampedBy } from '../stamp.ts';
import { kappAppOf, kappLabelOf, kappRecordLabel } from './kapp.ts';
import type { Keeper } from './policy.ts';
import { isMarkedBy, type Predecessor } from './predecessor.ts';

const helmNameAnnotation = 'meta.helm.sh/release-name';

/** Whether Strake, kapp or Helm has marked the object as an app's. Only that app's record can tell if it still is. */
export function mayHaveKeeper(object: LiveObject): boolean {
  return Boolean(stampedBy(object) ?? kappLabelOf(object) ?? object.metadata.annotations?.[helmNameAnnotation]);
}

/** Who holds each of these objects. Where the identity may not check whether an app still lives, it is taken to. */
export async function findKeepers(
  client: KubeClient,
  objects: readonly LiveObject[],
  signal?: AbortSignal,
  predecessor?: Predecessor,
): Promise<Map<Key, Keeper>> {
  const lookups = new Map<string, Promise<unknown>>();
  const once = <Result>(name: string, look: () => Promise<Result>): Promise<Result | 'hidden'> => {
    const unlessHidden = (error: unknown) => {
      if (
        hasStatus(error, 403) ||
        (error instanceof StrakeError && ['invalid', 'unsupported', 'usage'].includes(error.code))
      )
        return 'hidden';
      throw error;
    };
    if (!lookups.has(name)) lookups.set(name, look().catch(unlessHidden));
    return lookups.get(name) as Promise<Result | 'hidden'>;
  };

  const inStrake = async (object: LiveObject): Promise<Keeper | undefined> => {
    const owner = stampedBy(object);
    if (!owner) return undefined;
    const record = await once(describeApp(owner.app), () => findRecord(client, owner.app, signal));
    const holds =
      record === 'hidden' || (record?.head.id === owner.id && record.entries.has(keyOf(identityOf(object))));
    return holds ? { description: describeApp(owner.app), app: owner.app, ref: owner.app } : undefined;
  };

  const inKapp = async (object: LiveObject): Promise<Keeper | undefined> => {
    const label = kappLabelOf(object);
    if (!label) return undefined;
    const records = await once('kapp', () =>
      client.list(builtin.configMap, { labels: { [kappRecordLabel]: true }, signal }),
    );
    if (records === 'hidden') return { description: `a kapp app (kapp.k14s.io/app=${label})` };
    const app = records.map(kappAppOf).find((candidate) => candidate?.label === label);
    return app && { description: `the kapp app ${app.namespace}/${app.name}`, app };
  };

  const inHelm = async ({ metadata: { annotations = {} } }: LiveObject): Promise<Keeper | undefined> => {
    const { [helmNameAnnotation]: name, 'meta.helm.sh/release-namespace': namespace } = annotations;
    if (!name || !namespace || !/^[a-z0-9.-]{1,63}$/.test(name) || !/^[a-z0-9-]{1,63}$/.test(namespace))
      return undefined;
    const options = { namespace, labels: { owner: 'helm', name }, metadataOnly: true, signal };
    const records = await once(`helm ${namespace}/${name}`, () => client.list(builtin.secret, options));
    const latest =
      records === 'hidden' ? undefined : records.toSorted((a, b) => helmRevision(a) - helmRevision(b)).at(-1);
    const lives = records === 'hidden' || (latest && latest.metadata.labels?.status !== 'uninstalled');
    return lives ? { description: `the Helm release ${namespace}/${name}`, app: { namespace, name } } : undefined;
  };

  const keepers = new Map<Key, Keeper>();
  await mapConcurrently(objects, 8, async (object) => {
    const keeper =
      (await inStrake(object)) ??
      (await inKapp(object)) ??
      (isMarkedBy(predecessor, object) ? undefined : await inHelm(object));
    if (keeper) keepers.set(keyOf(identityOf(object)), keeper);
  });
  return keepers;
}

function helmRevision(record: LiveObject): number {
  return Number(record.metadata.labels?.version);
}
