// What sops leaves in a file, and the rule that none of it reaches a cluster by mistake.
import {
  decodeText,
  formatPath,
  type Json,
  type JsonObject,
  type JsonPath,
  objectAt,
  StrakeError,
  stringAt,
} from '../base/index.ts';
import { parseYaml } from './documents.ts';
import type { Manifest, Resource } from './resource.ts';

const keepEncrypted = 'strake.dev/keep-encrypted';
const ciphertextStart = 'ENC[AES256_GCM,data:';

export function holdsCiphertext(text: string): boolean {
  return text.includes(ciphertextStart);
}

/** Whether sops encrypted this document. */
export function isEncrypted(document: Json | undefined): boolean {
  return holdsCiphertext(stringAt(document, 'sops', 'mac') ?? '');
}

/** Whether something in the cluster decrypts this resource, as the operators of the kinds named `SopsSecret` do. */
export function staysEncrypted(document: Json | undefined): boolean {
  const isMarked = stringAt(document, 'metadata', 'annotations', keepEncrypted) === 'true';
  return isMarked || /^(?=\w*$).*Sops/.test(stringAt(document, 'kind') ?? '');
}

/** Throws if a resource, or a value that a template put into it, has not been decrypted. */
export function refuseCiphertext({ resource, origin }: Manifest): void {
  const clear = withDecodedData(resource);
  const path = findCiphertext(clear);
  if (!path || staysEncrypted(resource)) return;
  throw new StrakeError(`${formatPath(path)} of the ${resource.kind} is still encrypted by sops`, {
    code: 'invalid',
    at: origin.at(path),
    waysOn: [
      'decrypt its file: -f and --values do, and in an App a sops step does for files named *.sops.yml',
      `if something in the cluster decrypts it, annotate it with ${keepEncrypted}: "true"`,
    ],
  });
}

/** Throws for a file of values that was not decrypted, whose ciphertext a template would take for the values. */
export function refuseEncryptedValues(content: Uint8Array | string, file: string): void {
  const text = decodeText(content, file);
  if (!holdsCiphertext(text) || !parseYaml(text, file).some(isEncrypted)) return;
  throw new StrakeError('these values are still encrypted by sops', {
    code: 'invalid',
    at: { file },
    waysOn: [
      'store them decrypted in a Secret',
      "or put them into an App's source as NAME.sops.yml, behind a sops step",
    ],
  });
}

function withDecodedData(resource: Resource): Json {
  if (resource.kind !== 'Secret') return resource;
  const decoded = Object.entries(objectAt(resource, 'data') ?? {}).map(([key, value]) => {
    const text = String(value);
    return [key, holdsCiphertext(text) ? text : Buffer.from(text, 'base64').toString('latin1')];
  });
  return { ...resource, data: Object.fromEntries(decoded) };
}

function findCiphertext(value: Json | undefined): JsonPath | undefined {
  // A text with its MAC is a whole encrypted file, carried for whoever has the key: an App's inline source, say.
  if (typeof value === 'string')
    return holdsCiphertext(value) && !/mac["']?\s*[:=]\s*["']?ENC\[/.test(value) ? [] : undefined;
  if (typeof value !== 'object' || value === null) return undefined;
  for (const key in value) {
    const found = findCiphertext((value as JsonObject)[key]);
    if (found) return [Array.isArray(value) ? Number(key) : key, ...found];
  }
  return undefined;
}
