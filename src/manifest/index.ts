// The resource type, its identity, and YAML in and out.

export { holdsCiphertext, isEncrypted, refuseCiphertext, refuseEncryptedValues, staysEncrypted } from './ciphertext.ts';
export { isBlank, parseYaml } from './documents.ts';
export {
  type GroupKind,
  groupKindOf,
  type Identity,
  identityOf,
  isCustomResource,
  type Key,
  keyOf,
  nameOf,
  parseKey,
  splitApiVersion,
} from './identity.ts';
export { originNamed } from './origin.ts';
export { parseDocuments, parseManifests } from './parse-manifests.ts';
export type {
  LiveObject,
  ManagedFieldsEntry,
  Manifest,
  Metadata,
  Origin,
  OwnerReference,
  Resource,
} from './resource.ts';
export { inlineYaml, sortedYaml, toYaml } from './to-yaml.ts';
