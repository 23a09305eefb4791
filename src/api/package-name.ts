import { createHash } from 'node:crypto';

const maxNameLength = 253;
const dnsLabel = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';

export const refNamePattern = `^${dnsLabel}([.]${dnsLabel}){2,}$`;

/** A DNS name of three or more parts. */
export function isRefName(text: string): boolean {
  return text.length <= maxNameLength && new RegExp(refNamePattern).test(text);
}

/**
 * The name of a Package's object. It is `<refName>.<version>` wherever Kubernetes allows that. A version with `+` or
 * upper case is respelled, and a digest keeps apart those that would then be the same. `spec.version` is never changed.
 */
export function packageName(refName: string, version: string): string {
  if (!/[+A-Z]|\.-|-\.|-$/.test(version)) return `${refName}.${version}`;
  const digest = createHash('sha256').update(version).digest('hex').slice(0, 10);
  const spelled = `${refName}.${version.toLowerCase().replace(/[-+.]{2,}|\+/g, '-')}`;
  return `${spelled.slice(0, maxNameLength - digest.length - 1).replace(/[-.]+$/, '')}-${digest}`;
}
