import { randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { crc32, deflateRawSync, gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { expect } from 'vitest';
import { Mask } from '../../src/mask/index.ts';
import { Cache, fetchSource } from '../../src/sources/index.ts';
import { filesIn, folderOf } from '../support/files.ts';
import { strake } from '../support/strake.ts';

export const newCache = (options = {}) => new Cache({ folder: folderOf(), ...options });

export const uniqueName = (prefix = 'apps') => `${prefix}/${randomUUID().slice(0, 8)}`;

/** A tenant's context, with an empty cache unless one is given. `secrets` and `configMaps` map names to their data. */
export function tenant({ secrets = {}, configMaps = {}, cache = newCache(), ...rest } = {}) {
  const reader = (objects) => async (name) =>
    objects[name] && {
      data: Object.fromEntries(Object.entries(objects[name]).map(([key, value]) => [key, Buffer.from(value)])),
    };
  const events = [];
  return {
    cache,
    readSecret: reader(secrets),
    readConfigMap: reader(configMaps),
    ambientCredentials: false,
    mask: new Mask(),
    tenantGuard: true,
    signal: new AbortController().signal,
    onEvent: (event) => events.push(event),
    events,
    warnings: () => events.filter(({ type }) => type === 'warning').map(({ message }) => message),
    ...rest,
  };
}

/** The same, with one Secret named `login`. */
export const withLogin = (login, options = {}) => tenant({ secrets: { login }, ...options });

export const fetchedFiles = async (source, context = tenant()) => filesIn((await fetchSource(source, context)).folder);

/** A tar of `[name, content]` pairs, or of an object's. A content that is not text or bytes gives the header's fields. */
export function tar(entries) {
  const packer = pack();
  for (const [name, content] of Array.isArray(entries) ? entries : Object.entries(entries)) {
    if (typeof content === 'string' || content instanceof Uint8Array) packer.entry({ name }, content);
    else packer.entry({ name, ...content });
  }
  packer.finalize();
  return buffer(packer);
}

export const tgz = async (entries) => gzipSync(await tar(entries), { level: 1 });

export function zip(entries) {
  const words = (size, ...values) =>
    Buffer.concat(values.map((value) => Buffer.from(new BigUint64Array([BigInt(value)]).buffer, 0, size)));
  const [local, central] = [[], []];
  for (const [name, content] of Object.entries(entries)) {
    const plain = Buffer.from(content.linkname ?? content);
    const packed = deflateRawSync(plain, { level: 1 });
    const common = [
      words(2, 20, 0x800, 8, 0, 0),
      words(4, crc32(plain), packed.length, plain.length),
      words(2, Buffer.byteLength(name), 0),
    ];
    const mode = content.linkname ? 0o120777 : 0o100644;
    central.push(
      words(4, 0x02014b50),
      words(2, 0x314),
      ...common,
      words(2, 0, 0, 0),
      words(4, mode * 65536, Buffer.concat(local).length),
      Buffer.from(name),
    );
    local.push(words(4, 0x04034b50), ...common, Buffer.from(name), packed);
  }
  const count = Object.keys(entries).length;
  const end = [
    words(4, 0x06054b50),
    words(2, 0, 0, count, count),
    words(4, Buffer.concat(central).length, Buffer.concat(local).length),
    words(2, 0),
  ];
  return Buffer.concat([...local, ...central, ...end]);
}

export const imagesLock = (...images) =>
  `apiVersion: imgpkg.carvel.dev/v1alpha1\nkind: ImagesLock\nimages: [${images.map((image) => `{image: "${image}", annotations: {note: kept}}`)}]\n`;

export async function pushBundle(repository, files, images = [], tag = undefined) {
  const layer = await tgz({ '.imgpkg/images.yml': imagesLock(...images), ...files });
  return repository.pushImage([layer], { tag, labels: { 'dev.carvel.imgpkg.bundle': 'true' } });
}

/** Runs `strake bundle …` with a cache of its own, unless `env` names one. */
export const tryBundle = (args, env = {}, options = {}) =>
  strake(['bundle', ...args], { env: { STRAKE_CACHE_DIR: folderOf(), ...env }, ...options });

/** The same where it must succeed; gives what `--json` prints. */
export async function bundle(args, env = {}) {
  const { code, stdout, stderr } = await tryBundle([...args, '--json'], env);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}
