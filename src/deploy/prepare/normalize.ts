import { type Json, type JsonObject, omit, setKey } from '../../base/index.ts';
import { identityOf, type Manifest, type Metadata, nameOf, type Resource } from '../../manifest/index.ts';
import { Field } from '../config/field.ts';
import { withValue } from '../config/path-pattern.ts';
import { isCustomResource, isRole, isSecret } from '../kinds.ts';
import { appLabel, stampAnnotation } from '../stamp.ts';
import { type NullLabels, withoutNulls } from './nulls.ts';
import { withRepeatedItemsMerged } from './repeats.ts';

/** What kapp keeps on an object. The first is a copy of its manifest, Secrets' values included. */
export const kappBookkeeping = ['kapp.k14s.io/original', 'kapp.k14s.io/original-diff-md5', 'kapp.k14s.io/identity'];
export const lastAppliedAnnotation = 'kubectl.kubernetes.io/last-applied-configuration';
export const toolAnnotations = [stampAnnotation, ...kappBookkeeping, lastAppliedAnnotation];

const serverMetadata = [
  ...['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'selfLink', 'managedFields'],
  ...['deletionTimestamp', 'deletionGracePeriodSeconds'],
];

export interface NormalizeOptions {
  /** `empty` by default. */
  nullLabels?: NullLabels;
  /** The kind has no `status` subresource, so that is a field like any other. */
  plainStatus?: boolean;
  warn?(message: string): void;
}

/** Turns a manifest that `create` and `update` would take into one that server-side apply takes, with the same effect. */
export function normalize({ resource: given, origin }: Manifest, options: NormalizeOptions = {}): Resource {
  const { nullLabels = 'empty', plainStatus, warn } = options;
  const identity = identityOf(given);
  let resource = hasServerFields(given) ? withoutServerFields(given, plainStatus && !isBlank(given.status)) : given;
  if (isSecret(identity)) resource = withSecretData(new Field(resource, origin), resource);
  // In a custom resource, only the schema can tell what a null means.
  if (!isCustomResource(identity)) resource = withoutNulls(resource, nullLabels) as Resource;
  // The control plane fills these in, and would do so again after every apply.
  if (isRole(identity) && resource.aggregationRule) resource = withValue(resource, ['rules'], undefined);
  return withRepeatedItemsMerged(resource, (name) =>
    warn?.(`${nameOf(identity)} sets the environment variable ${name} more than once; the last value is used`),
  );
}

/** As generators print it from an empty structure. It would only compete with a controller's. */
function isBlank(status: Json | undefined): boolean {
  return status === null || status === '' || (typeof status === 'object' && Object.values(status).every(isBlank));
}

function hasServerFields({ status, metadata }: Resource): boolean {
  return (
    status !== undefined ||
    metadata.labels?.[appLabel] !== undefined ||
    Object.keys(metadata).some((name) => serverMetadata.includes(name)) ||
    Object.keys(metadata.annotations ?? {}).some((name) => toolAnnotations.includes(name))
  );
}

/** Drops what an export of a live object carries and no manifest means. */
export function withoutServerFields({ status, ...resource }: Resource, plainStatus = false): Resource {
  const metadata: Metadata = omit(resource.metadata, serverMetadata);
  if (metadata.labels) metadata.labels = omit(metadata.labels, [appLabel]);
  if (metadata.annotations) metadata.annotations = omit(metadata.annotations, toolAnnotations);
  return { ...resource, metadata, ...(plainStatus && status !== undefined && { status }) } as Resource;
}

/** The server does not track fields that were applied as `stringData`, so edits to them would go unseen. */
function withSecretData(root: Field, { stringData: _, ...secret }: Resource): Resource {
  const data: JsonObject = {};
  for (const key of root.at('data').keys()) {
    const encoded = root
      .at('data', key)
      .text('')
      .replace(/[\r\n]/g, '');
    if (encoded.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(encoded)) {
      throw root.at('data', key).error('is not valid base64', 'encode it, or move it to stringData');
    }
    setKey(data, key, Buffer.from(encoded, 'base64').toString('base64'));
  }
  for (const key of root.at('stringData').keys()) {
    setKey(data, key, Buffer.from(root.at('stringData', key).text('')).toString('base64'));
  }
  return withValue(secret as Resource, ['data'], Object.keys(data).length > 0 ? data : undefined);
}
