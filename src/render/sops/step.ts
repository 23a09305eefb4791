import { posix } from 'node:path';
import { decodeText } from '../../base/index.ts';
import { parseYaml } from '../../manifest/index.ts';
import { fileAt, type Run, readObject } from '../run.ts';
import { type SopsStep, streamPath } from '../steps.ts';
import { readKeyring } from './data-key.ts';
import { decryptDocuments, decryptEachFile, splitDocuments } from './decrypt.ts';

const encryptedName = /\.sops(\.(?:ya?ml|json))$/;

/** Puts `x.yml` in the place of each `x.sops.yml`, and decrypts what is encrypted in the stream. */
export async function runSops(step: SopsStep, run: Run): Promise<string | undefined> {
  const { files, stream } = run;
  const { mask } = run.context.sources;
  const keys = await readObject(run, 'Secret', step.secretName);
  const keysText = keys.map(([key, bytes]) => decodeText(bytes, key)).join('\n');
  const keyring = await readKeyring(step.keyType, `the Secret ${step.secretName}`, keysText);

  const named = (step.paths ?? ['']).filter((path) => path !== streamPath).flatMap((path) => files.list(path));
  for (const path of new Set(named.filter((name) => encryptedName.test(name)))) {
    run.context.sources.signal.throwIfAborted();
    const text = decodeText(files.read(path), path);
    files.remove(path);
    // This one is sops's own configuration: neither encrypted nor a resource.
    if (posix.basename(path).search(encryptedName) === 0) continue;
    // Read whole first, so that a syntax error has its line in the file.
    parseYaml(text, path);
    const documents = await decryptDocuments(splitDocuments(text), path, keyring, mask);
    files.write(path.replace(encryptedName, '$1'), Buffer.from(documents.join('---\n')));
  }
  if (!stream && !step.paths?.includes(streamPath)) return undefined;
  const { name, bytes } = fileAt(run, streamPath);
  return decryptEachFile(decodeText(bytes, name), name, (texts) => decryptDocuments(texts, name, keyring, mask));
}
