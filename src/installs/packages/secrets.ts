import { type InstallDraft, keyedData, valuesSecretsOf } from '../../api/index.ts';
import { StrakeError, stringAt } from '../../base/index.ts';
import type { ValuesFile } from '../../catalog/index.ts';
import { builtin, type KubeClient } from '../../kube/index.ts';
import type { LiveObject, Resource } from '../../manifest/index.ts';
import { recallHeld } from '../desired/hold.ts';
import { type SiteOwner, withSite } from '../objects/site.ts';
import { fieldManager } from '../objects/target.ts';
import { generatedMetadata, generatedName, type InstallName, isGeneratedFor } from './generated.ts';

export type SecretPart = 'values' | 'overlays';

export const overlaysAnnotation = 'ext.packaging.carvel.dev/ytt-paths-from-secret-name.kctrl-ytt-overlays';

const maxSecretBytes = 2 ** 20;

/** Each file's name is its key. */
export function secretOf(install: InstallName, part: SecretPart, files: readonly ValuesFile[]): Resource {
  if (files.reduce((sum, { bytes }) => sum + bytes.length, 0) > maxSecretBytes) {
    throw new StrakeError(`the ${part} are larger than the 1 MiB that a Secret holds`, { code: 'limit' });
  }
  const data = Object.fromEntries(files.map(({ name, bytes }) => [name, Buffer.from(bytes).toString('base64')]));
  return { apiVersion: 'v1', kind: 'Secret', metadata: generatedMetadata(install, part), data };
}

/** The Secret that `secret` would replace. One that was not made for this install is never written over. */
export async function replacedBy(
  client: KubeClient,
  install: InstallName,
  secret: Resource,
  signal: AbortSignal,
): Promise<LiveObject | undefined> {
  const { namespace, name = '' } = secret.metadata;
  const live = await client.get(builtin.secret, { namespace, name }, { signal });
  if (!live || isGeneratedFor(install, live.metadata)) return live;
  throw new StrakeError(`the Secret ${namespace}/${name} exists, and was not made for this install`, {
    code: 'exists',
    waysOn: ['give the install another name', 'or delete that Secret'],
  });
}

export async function writeSecret(
  client: KubeClient,
  install: InstallName,
  secret: Resource,
  signal: AbortSignal,
  { dryRun = false } = {},
): Promise<void> {
  const live = await replacedBy(client, install, secret, signal);
  const options = { dryRun, fieldManager, signal };
  if (live) await client.replace(builtin.secret, { ...live, data: secret.data }, options);
  else await client.create(builtin.secret, secret, options);
}

export async function deleteSecret(client: KubeClient, install: InstallName, part: SecretPart, signal: AbortSignal) {
  const name = { namespace: install.namespace, name: generatedName(install, part) };
  const live = await client.get(builtin.secret, name, { metadataOnly: true, signal });
  if (!live || !isGeneratedFor(install, live.metadata)) return false;
  await client.delete(builtin.secret, name, { preconditions: { uid: live.metadata.uid }, signal });
  return true;
}

/** An install's values files, in the order in which they apply. `unwritten` Secrets stand in for those of the cluster. */
export async function readValues(
  client: KubeClient,
  { metadata: { namespace }, spec }: InstallDraft,
  { unwritten = [], signal }: { unwritten?: readonly Resource[]; signal?: AbortSignal } = {},
): Promise<ValuesFile[]> {
  const read = async (name: string) => {
    const secret =
      unwritten.find(({ metadata }) => metadata.name === name) ??
      (await client.get(builtin.secret, { namespace, name }, { signal }));
    if (!secret) {
      const waysOn = ['create it', 'or give the values again, with --values-file'];
      throw new StrakeError(`the values Secret ${namespace}/${name} does not exist`, { code: 'not-found', waysOn });
    }
    return valuesFilesOf(secret);
  };
  return (await Promise.all(valuesSecretsOf(spec).map(read))).flat();
}

/** Every key of a Secret is a values file, in the order of their names. */
export function valuesFilesOf(secret: Resource): ValuesFile[] {
  const keys = Object.entries(keyedData(secret)?.data ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
  return keys.map(([key, bytes]) => ({ name: `Secret/${secret.metadata.name}/${key}`, bytes }));
}

/** Values files as one, with a document for each. */
export function valuesText(files: readonly ValuesFile[]): string {
  return files.map(({ bytes }) => Buffer.from(bytes).toString().replace(/\n?$/, '\n')).join('---\n');
}

/** The values that a rollback has put in force. Undefined without one, or where its revision did not keep them. */
export async function readHeldValues(client: KubeClient, install: SiteOwner, signal: AbortSignal) {
  const { rollback } = install.spec;
  if (!rollback) return undefined;
  const held = await withSite(client, install, signal, (site) =>
    recallHeld(site.client, site.app, rollback.revision, signal),
  );
  return stringAt(held.input.attachment, 'values');
}
