import { decodeText, groupBy, stringAt } from '../base/index.ts';
import { isEncrypted, type Manifest, parseManifests, toYaml } from '../manifest/index.ts';
import { decryptAsUser } from '../render/index.ts';

/** A YAML or JSON file's text, decrypted as `-f` and `--values` do it if sops encrypted it. */
export async function decrypt(
  content: Uint8Array | string,
  file: string,
  { signal = new AbortController().signal }: { signal?: AbortSignal } = {},
): Promise<string> {
  const text = decodeText(content, file);
  return (await decryptAsUser({ name: file, text }, signal)) ?? text;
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
