// Keeps secret values out of all that Strake says: errors, events, status, log lines and diffs.

export { Mask, maskedText } from './mask.ts';
export { isCredentialKey } from './secret-values.ts';
