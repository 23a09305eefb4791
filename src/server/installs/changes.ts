import { diffLines, diffManifests, type ObjectDiff } from '../../deploy/index.ts';
import { type Install, previewDeletion, resourcesOfRevision } from '../../installs/index.ts';
import { type Key, parseKey } from '../../manifest/index.ts';
import { KnownSecrets } from './known-secrets.ts';
import type { DeletionPlan, DiffLine, ResourceChange } from './wire.ts';

/** Of one object. A large CRD has more, and nobody reads them. */
const mostLines = 2000;

/** The engine's diffs, as `ResourceChanges` shows them. */
export function changesOf(diffs: readonly ObjectDiff[]): ResourceChange[] {
  return diffs.map(({ key, action, replaces, reason, estimated, fields }) => {
    const { kind, namespace, name } = parseKey(key);
    const lines = [...diffLines(fields)];
    const rest: DiffLine[] = lines.length > mostLines ? [['~', `… and ${lines.length - mostLines} more lines`]] : [];
    return {
      ...{ kind, namespace, name },
      action: replaces ? 'replace' : action,
      remark: [reason, estimated && 'estimated without the server'].filter(Boolean).join('; ') || undefined,
      lines: [...lines.slice(0, mostLines), ...rest],
    };
  });
}

/** What `to` asks for, against `from` or against nothing. Secrets' values are masked. */
export async function diffRevisions(install: Install, from: number | undefined, to: number): Promise<ResourceChange[]> {
  const mask = await new KnownSecrets().maskFor(install, undefined);
  const [before, after] = await Promise.all([
    from === undefined ? [] : resourcesOfRevision(install, from, mask),
    resourcesOfRevision(install, to, mask),
  ]);
  return changesOf(await diffManifests(before, after, mask));
}

/** Each object once: a claim that goes with a workload is listed itself. */
export async function deletionPlanOf(install: Install, orphan: boolean): Promise<DeletionPlan> {
  const { changes, gaps } = await previewDeletion(install, { orphan });
  const going = new Map<Key, string | undefined>();
  for (const { key, action, reason, data } of changes) {
    if (action === 'delete' && !going.has(key)) going.set(key, data ? undefined : reason);
    for (const held of data ?? []) going.set(held, 'with its data');
  }
  const entryOf = (key: Key, reason: string | undefined) => {
    const { kind, namespace, name } = parseKey(key);
    return { kind, namespace, name, reason };
  };
  return {
    goes: [...going].map(([key, reason]) => entryOf(key, reason)),
    stays: changes.filter(({ action }) => action === 'release').map(({ key, reason }) => entryOf(key, reason)),
    gaps,
  };
}
