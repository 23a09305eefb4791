// What lies in Secrets. None of it is sent but in answer to a request of its own.

import { isUtf8 } from 'node:buffer';
import { type Release, valuesSecretsOf } from '../../api/index.ts';
import { objectAt, StrakeError } from '../../base/index.ts';
import { readCatalog } from '../../catalog/index.ts';
import { addObjects, maskedObject, recordedConfig } from '../../deploy/index.ts';
import { readReleaseValues, readValues } from '../../installs/index.ts';
import { builtin, type ObjectName, type ResourceType } from '../../kube/index.ts';
import { type Key, keyOf, nameOf, parseKey, toYaml } from '../../manifest/index.ts';
import { catalogKindOf } from '../deploy-form/direct.ts';
import { readDirectPackage } from '../deploy-form/direct-package.ts';
import { inventoryOf } from './inventory.ts';
import { KnownSecrets } from './known-secrets.ts';
import { type Call, type CliInstall, findHelmRecord, type Install, isRelease } from './locate.ts';
import { connectionOf } from './overview.ts';
import type { Notes, SecretEntry, ValuesSource } from './wire.ts';

/** Where the values come from, the later winning. Without `reveal`, no Secret is read. */
export async function readValuesOf(call: Call, install: Install, reveal: boolean): Promise<ValuesSource[]> {
  if (isRelease(install)) return releaseValues(call, install.object, reveal);
  if (install.kind === 'app') {
    const { template } = install.object.spec;
    return template ? [{ name: 'spec.template', secret: false, text: toYaml(template) }] : [];
  }
  if (install.kind === 'packageInstall') {
    if (!reveal) return valuesSecretsOf(install.object.spec).map((name) => ({ name: `Secret ${name}`, secret: true }));
    const files = await readValues(call.client, install.object, { signal: call.signal });
    return files.map(({ name, bytes }) => ({
      name: name.replace(/^Secret\/(.*?)\//, 'Secret $1, key '),
      secret: true,
      text: Buffer.from(bytes).toString(),
    }));
  }
  if (isDirectPackage(install)) {
    const text = reveal ? (await readDirectPackage(call, install.record))?.values : undefined;
    return [{ name: 'The latest revision', secret: true, text }];
  }
  if (!install.release) return [];
  const source = { name: "Helm's record", secret: true };
  if (!reveal) return [source];
  return [{ ...source, text: toYaml((await findHelmRecord(call, install.release))?.helm.config ?? {}) }];
}

function isDirectPackage(install: Install): install is CliInstall {
  return install.kind === 'cli' && catalogKindOf(install.record) === 'carvel';
}

async function releaseValues({ client, signal }: Call, release: Release, reveal: boolean): Promise<ValuesSource[]> {
  const { valuesFrom = [], set = [], values } = release.spec.forProvider;
  const read = (type: ResourceType, name: ObjectName) => client.get(type, name, { signal });
  // One at a time, since those that lie in Secrets may have to stay unread.
  const resolve = (part: Partial<Release['spec']['forProvider']>) => {
    const forProvider = { chart: release.spec.forProvider.chart, ...part };
    return readReleaseValues({ ...release, spec: { forProvider } }, { read });
  };
  const files = valuesFrom.map(async (from): Promise<ValuesSource> => {
    const secret = from.secretKeyRef !== undefined;
    const name = secret ? `Secret ${from.secretKeyRef?.name}` : `ConfigMap ${from.configMapKeyRef?.name}`;
    if (secret && !reveal) return { name, secret };
    const [file] = (await resolve({ valuesFrom: [from] })).values;
    return { name, secret, text: String(file?.content ?? '') };
  });
  const assignments = async (): Promise<ValuesSource> => {
    const source = { name: 'spec.forProvider.set', secret: set.some(({ valueFrom }) => valueFrom?.secretKeyRef) };
    if (source.secret && !reveal) return source;
    return { ...source, text: (await resolve({ set })).set.map(({ text }) => `${text}\n`).join('') };
  };
  const inline = values && Object.keys(values).length > 0;
  return Promise.all([
    ...files,
    ...(inline ? [{ name: 'spec.forProvider.values', secret: false, text: toYaml(values) }] : []),
    ...(set.length > 0 ? [assignments()] : []),
  ]);
}

/** A chart's notes are rendered with its values, and can hold passwords. */
export async function readNotes(call: Call, install: Install): Promise<Notes> {
  const releaseNotes = async (refName: string, version: string | undefined): Promise<Notes> => {
    const [entry] = await readCatalog(call.client, install.namespace, { refName, signal: call.signal });
    return { format: 'markdown', text: entry?.versions.find((one) => one.spec.version === version)?.spec.releaseNotes };
  };
  if (install.kind === 'packageInstall') {
    const { spec, status } = install.object;
    return releaseNotes(spec.packageRef?.refName ?? '', status?.rollback?.version ?? status?.version);
  }
  const direct = isDirectPackage(install) && (await readDirectPackage(call, install.record));
  if (direct) return releaseNotes(direct.refName, direct.version);
  const found = install.release && !install.hidden ? await findHelmRecord(call, install.release) : undefined;
  return { format: 'text', text: found?.helm.info.notes };
}

/** The install's connection details, or a Secret that it deployed. */
export async function revealSecret(call: Call, install: Install, key: Key): Promise<SecretEntry[]> {
  const { namespace, name } = parseKey(key);
  const { spec, metadata } = 'object' in install ? install.object : { spec: {}, metadata: { namespace } };
  const published = connectionOf(spec, metadata.namespace)?.secret;
  const isIts =
    (published?.namespace === namespace && published.name === name) ||
    (await inventoryOf(call, install))?.record.entries.has(keyOf({ ...builtin.secret, namespace, name }));
  const secret = isIts && (await call.client.get(builtin.secret, { namespace, name }, { signal: call.signal }));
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
export async function readObject(call: Call, install: Install, key: Key): Promise<string> {
  const [{ client, signal }, { record }] = [call, install];
  const identity = parseKey(key);
  const type = (await client.discover({ signal })).find(identity);
  const live = type && identity.name ? await client.get(type, identity, { signal }) : undefined;
  if (!live) throw new StrakeError(`there is no ${nameOf(identity)}`, { code: 'not-found' });
  const { apiVersion, kind, metadata, ...body } = live;
  const config = recordedConfig(record?.config ?? []);
  const shown = { apiVersion, kind, metadata: { ...metadata, managedFields: undefined }, ...body };
  const mask = await new KnownSecrets().maskFor(call, install, record);
  addObjects(mask, [live], config);
  return toYaml(maskedObject(shown, config, mask));
}
