// A mutating webhook may fill in a Secret, as from a reference to Vault. Its values then never equal the manifest's, and
// since they are in no hash, only the history can tell whether the manifest's have changed.
import type { KubeClient } from '../../kube/index.ts';
import { identityOf, type Key, keyOf, type LiveObject, parseKey } from '../../manifest/index.ts';
import { fingerprintOf, hasUnseenWriter } from '../fields/drift.ts';
import { isSame } from '../fields/yielding.ts';
import type { Want } from '../prepare/want.ts';
import { loadRevision } from '../record/history.ts';
import type { Entry, Head } from '../record/record.ts';
import type { Survey } from '../survey.ts';

/** The Secrets that hold what a webhook made of the very values that are wanted now. */
export async function findFilledSecrets(
  client: KubeClient,
  wants: readonly Want[],
  { entries, observed, owner }: Survey & { owner: Head },
  signal: AbortSignal,
): Promise<Set<Key>> {
  const filled = [...entries.values()].filter(
    (entry) => entry.filledIn && isUnedited(observed.objects.get(entry.key), entry),
  );
  const last = owner.revisions.at(-1);
  if (filled.length === 0 || !last) return new Set();
  const { resources = [] } = (await loadRevision(client, owner, last, signal)) ?? {};
  const applied = new Map(resources.map((resource) => [keyOf(identityOf(resource)), resource]));
  const wanted = new Map(wants.map(({ key, resource }) => [key, resource]));
  const isUnchanged = ({ key, versionOf }: Entry) => {
    const plain = versionOf ? keyOf({ ...parseKey(key), name: versionOf }) : key;
    return applied.has(plain) && isSame(applied.get(plain)?.data, wanted.get(plain)?.data);
  };
  return new Set(filled.filter(isUnchanged).map(({ key }) => key));
}

function isUnedited(live: LiveObject | undefined, { fingerprint }: Entry): boolean {
  return live !== undefined && fingerprintOf(live) === fingerprint && !hasUnseenWriter(live);
}
