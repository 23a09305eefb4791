// A package or a chart of the catalog that a user has deployed with their own rights, since the controller may not.
import { stringAt } from '../../base/index.ts';
import { readCatalog } from '../../catalog/index.ts';
import { type Head, loadRevision, type StoredRecord } from '../../deploy/index.ts';
import type { ObjectName } from '../../kube/index.ts';
import type { Caller, Notes } from '../install.ts';

/** On the record of such an app. That of a chart names its HelmRepository. */
export const originLabels = { carvel: 'strake.dev/from-package', helm: 'strake.dev/helm-repository' };

const repositoryHomeLabel = 'strake.dev/helm-repository-namespace';

/** What the record of a chart says of its repository. A label's value has at most 63 characters. */
export function repositoryLabelsOf({ namespace = '', name }: ObjectName): Record<string, string> | undefined {
  return name.length <= 63 ? { [originLabels.helm]: name, [repositoryHomeLabel]: namespace } : undefined;
}

/** A record of an earlier release of Strake has no namespace for it. */
export function repositoryOfRecord({ object }: Pick<StoredRecord, 'object'>): ObjectName | undefined {
  const { [originLabels.helm]: name, [repositoryHomeLabel]: namespace } = object.metadata.labels ?? {};
  return name ? { namespace, name } : undefined;
}

export function catalogKindOf(record: Pick<StoredRecord, 'object'> | undefined): 'carvel' | 'helm' | undefined {
  const labels = record?.object.metadata.labels ?? {};
  return labels[originLabels.carvel] ? 'carvel' : labels[originLabels.helm] ? 'helm' : undefined;
}

/** A revision of an earlier release of Strake names its package only in a description: its own, or that of one that it repeats. */
export function packageOf({ revisions }: Head): { source?: string; version?: string } | undefined {
  const last = revisions.at(-1);
  if (!last || last.source) return undefined;
  const alike = revisions.filter(({ digest }) => digest === last.digest);
  const [, source, version] =
    alike.map(({ description }) => /^(\S+\.\S+) (\d\S*)$/.exec(description)).findLast(Boolean) ?? [];
  return { source, version };
}

/** Each revision keeps this in its Secret, so that a rollback brings it back. */
export type DirectPackage = Record<'refName' | 'version' | 'values', string>;

/** Undefined for a user who may not read Secrets, and once the command line has deployed something else over it. */
export async function readDirectPackage(
  { client, signal }: Caller,
  { head }: StoredRecord,
): Promise<DirectPackage | undefined> {
  const last = head.revisions.at(-1);
  const content = last && (await loadRevision(client, head, last, signal));
  const [refName, version, values = ''] = ['refName', 'version', 'values'].map((key) =>
    stringAt(content?.attachment, key),
  );
  return refName && version ? { refName, version, values } : undefined;
}

export async function packageNotes(
  { client, signal }: Caller,
  namespace: string,
  { refName, version }: { refName: string; version: string | undefined },
): Promise<Notes> {
  const [entry] = await readCatalog(client, namespace, { refName, signal });
  return { format: 'markdown', text: entry?.versions.find((one) => one.spec.version === version)?.spec.releaseNotes };
}
