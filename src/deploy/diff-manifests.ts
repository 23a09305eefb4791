import { identityOf, keyOf, originNamed, type Resource } from '../manifest/index.ts';
import type { Mask } from '../mask/index.ts';
import { findConfigDocuments, isConfigDocument, recordedConfig } from './config/config.ts';
import { diffObjects, maskChanges } from './diff/index.ts';
import type { ObjectDiff } from './proposal.ts';
import { addObjects, maskedPaths } from './secrets.ts';

/** Two revisions against each other, with no look at the cluster. What either's rules mask is masked in both. */
export async function diffManifests(
  before: readonly Resource[],
  after: readonly Resource[],
  mask: Mask,
): Promise<ObjectDiff[]> {
  const origin = originNamed('a stored revision');
  const documents = findConfigDocuments([...before, ...after].map((resource) => ({ resource, origin })));
  const config = recordedConfig(documents.map(({ resource }) => resource));
  addObjects(mask, [...before, ...after], config);
  const byKey = (resources: readonly Resource[]) =>
    new Map(
      resources
        .filter((resource) => !isConfigDocument({ resource, origin }))
        .map((resource) => [keyOf(identityOf(resource)), resource]),
    );
  const [old, next] = [byKey(before), byKey(after)];
  return [...new Set([...next.keys(), ...old.keys()])].flatMap((key): ObjectDiff[] => {
    const [was, is] = [old.get(key), next.get(key)];
    const masked = [was, is].flatMap((side) => (side ? maskedPaths(side, config) : []));
    const fields = maskChanges(diffObjects(was, is, masked), mask);
    return fields.length > 0 ? [{ key, action: was ? (is ? 'update' : 'delete') : 'create', fields }] : [];
  });
}
