// What differs between two states of an object, field by field and with secrets masked.
export { differ, diffObjects, editedValues } from './diff-objects.ts';
export type { FieldChange } from './field-change.ts';
export { maskChanges, maskJson, withoutFormerValues } from './mask-changes.ts';
export { withoutSecrets } from './secrets.ts';
export { diffLines } from './text.ts';
