import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { decodeText, groupBy, stringAt } from '../base/index.ts';
import { isEncrypted, type Manifest, parseManifests, toYaml } from '../manifest/index.ts';
import { Mask } from '../mask/index.ts';
import { decryptAsUser } from '../render/index.ts';

/** The masks of the files that were decrypted last. Nothing tells which of them a later deploy is made from. */
const decrypted = new LRUCache<string, Mask>({ max: 1000 });

export function maskOfDecrypted(): Mask {
  return new Mask().include(...decrypted.values());
}

/** A YAML or JSON file's text, decrypted as `-f` and `--values` do it if sops encrypted it. */
export async function decrypt(
  content: Uint8Array | string,
  file: string,
  { signal = new AbortController().signal }: { signal?: AbortSignal } = {},
): Promise<string> {
  const text = decodeText(content, file);
  const mask = new Mask();
  const clear = await decryptAsUser({ name: file, text }, mask, signal).catch((error) =>
    Promise.reject(mask.error(error)),
  );
  if (clear !== undefined) decrypted.set(createHash('sha256').update(text).digest('base64'), mask);
  return clear ?? text;
}

/** For resources that were parsed before they were decrypted. Those of one file share its MAC, and go together. */
export async function decryptManifests(manifests: readonly Manifest[], signal?: AbortSignal): Promise<Manifest[]> {
  const byMac = groupBy(manifests, ({ resource }) => isEncrypted(resource) && stringAt(resource, 'sops', 'mac'));
  const clear: Manifest[][] = [];
  for (const [mac, group] of byMac) {
    const file = group[0]?.origin.at().file ?? '';
    const text = mac && group.map(({ resource }) => toYaml(resource)).join('---\n');
    clear.push(text ? parseManifests(await decrypt(text, file, { signal }), file) : group);
  }
  return clear.flat();
}
