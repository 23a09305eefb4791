// What lies in Secrets. None of it is sent but in answer to a request of its own.
import { isUtf8 } from 'node:buffer';
import { objectAt, StrakeError } from '../../base/index.ts';
import { addObjects, maskedObject, recordedConfig } from '../../deploy/index.ts';
import { type Install, inventoryOf } from '../../installs/index.ts';
import { builtin } from '../../kube/index.ts';
import { type Key, keyOf, nameOf, parseKey, toYaml } from '../../manifest/index.ts';
import { KnownSecrets } from './known-secrets.ts';
import type { SecretEntry } from './wire.ts';

/** The install's connection details, or a Secret that it deployed. */
export async function revealSecret(install: Install, key: Key): Promise<SecretEntry[]> {
  const { namespace, name } = parseKey(key);
  const { caller } = install;
  const published = (await install.describe()).connection?.secret;
  const isIts =
    (published?.namespace === namespace && published.name === name) ||
    (await inventoryOf(install))?.record.entries.has(keyOf({ ...builtin.secret, namespace, name }));
  const secret = isIts && (await caller.client.get(builtin.secret, { namespace, name }, { signal: caller.signal }));
  if (!secret) {
    const why = isIts ? 'has not been written yet' : "is not this install's";
    throw new StrakeError(`the Secret ${namespace}/${name} ${why}`, { code: 'not-found' });
  }
  return Object.entries(objectAt(secret, 'data') ?? {}).map(([key, encoded]) => {
    const bytes = Buffer.from(String(encoded), 'base64');
    const binary = !isUtf8(bytes);
    return { key, value: bytes.toString(binary ? 'base64' : 'utf8'), binary };
  });
}

/** An object as YAML, masked by the install's own rules as well. */
export async function readObject(install: Install, key: Key): Promise<string> {
  const {
    caller: { client, signal },
    record,
  } = install;
  const identity = parseKey(key);
  const type = (await client.discover({ signal })).find(identity);
  const live = type && identity.name ? await client.get(type, identity, { signal }) : undefined;
  if (!live) throw new StrakeError(`there is no ${nameOf(identity)}`, { code: 'not-found' });
  const { apiVersion, kind, metadata, ...body } = live;
  const config = recordedConfig(record?.config ?? []);
  const shown = { apiVersion, kind, metadata: { ...metadata, managedFields: undefined }, ...body };
  const mask = await new KnownSecrets().maskFor(install, record);
  addObjects(mask, [live], config);
  return toYaml(maskedObject(shown, config, mask));
}
