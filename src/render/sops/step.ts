import { posix } from 'node:path';
import { decodeText } from '../../base/index.ts';
import { fileAt, type RenderRun, readObject } from '../run.ts';
import { type SopsStep, streamPath } from '../steps.ts';

const encryptedName = /\.sops(\.(?:ya?ml|json))$/;

/** Puts `x.yml` in the place of each `x.sops.yml`, and decrypts what is encrypted in the stream. */
export async function runSops(step: SopsStep, run: RenderRun): Promise<string | undefined> {
  const { files } = run;
  const keys = await readObject(run, 'Secret', step.secretName);
  const keysText = keys.map(([key, bytes]) => decodeText(bytes, key)).join('\n');
  const named = (step.paths ?? ['']).filter((path) => path !== streamPath).flatMap((path) => files.list(path));
  const encrypted = [...new Set(named.filter((name) => encryptedName.test(name)))];
  const textAt = (path: string) => {
    const { name, bytes } = fileAt(run, path);
    return { name, text: decodeText(bytes, name) };
  };

  const decrypted = await run.jobs.sops({
    keys: { type: step.keyType, holder: `the Secret ${step.secretName}`, text: keysText },
    files: encrypted.filter((path) => !isSopsConfiguration(path)).map(textAt),
    stream: run.stream || step.paths?.includes(streamPath) ? textAt(streamPath) : undefined,
  });
  for (const secret of decrypted.secrets) run.context.sources.mask.add(...secret);
  for (const path of encrypted) files.remove(path);
  for (const { name, text } of decrypted.files) files.write(name.replace(encryptedName, '$1'), Buffer.from(text));
  return decrypted.stream;
}

/** `.sops.yml` is neither encrypted nor a resource. */
function isSopsConfiguration(path: string): boolean {
  return posix.basename(path).search(encryptedName) === 0;
}
