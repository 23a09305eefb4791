import { promisify } from 'node:util';
import { constants, gunzipSync, gzip, gzipSync } from 'node:zlib';
import { type JsonObject, messageOf, StrakeError, stringAt, sum } from '../../base/index.ts';
import { identityOf, type LiveObject, nameOf } from '../../manifest/index.ts';
import { shortDigest } from '../digest.ts';
import type { AppRef } from '../stamp.ts';
import type { AppRecord, Entry, Head } from './record.ts';
import { isHead, isInventory } from './shapes.ts';

export const formatVersion = 1;

/** On every object of a record: `head`, `inventory` or `history`. */
export const recordLabel = 'strake.dev/record';
/** On every object of a record: the app's id. */
export const recordOfLabel = 'strake.dev/record-of';
/** On the record of a Release, or of an App that goes through a kubeconfig: the namespace of that object. */
export const declaredInLabel = 'strake.dev/declared-in';
/** Its value for a cluster-scoped object. No namespace has a dot in its name. */
export const clusterScope = 'cluster.scope';
/** On the record of a Release that goes through a kubeconfig. */
export const remoteLabel = 'strake.dev/remote';
/** On the head of an app that is part of a stack. */
export const stackLabel = 'strake.dev/stack';

/** The stack's name, or its digest where the name is not a valid label value. */
export function stackLabelValue(name: string): string {
  return /^[a-z0-9]([-\w.]{0,61}[a-z0-9])?$/i.test(name) ? name : shortDigest(name);
}

/** A ConfigMap or Secret holds 1 MiB. */
const partBytes = 900 * 1024;
/** Far above ten thousand objects; a record that unpacks to more is not one. */
const maxUnpackedBytes = 500 * 1024 * 1024;
/** A record's word for its unpacked size is taken only up to this many times its packed size. */
const likelyRatio = 20;

/** The head as stored. `parts` names the ConfigMaps of an inventory that is too large to lie in the head itself. */
export type StoredHead = Head & { parts?: string[] };

type Inventory = Omit<AppRecord, 'head'>;

export function headName({ kind, name }: AppRef): string {
  const plain = `strake.${kind}.${name}`;
  return plain.length <= 253 ? plain : `strake-long.${kind}.${shortDigest(name)}`;
}

export function pack(value: unknown): Buffer {
  return gzipSync(JSON.stringify(value), { level: 1 });
}

/** The same, with a large value compressed on another thread: this one has leases to renew. */
export async function packAside(value: unknown): Promise<Buffer> {
  const text = JSON.stringify(value);
  return text.length > partBytes ? promisify(gzip)(text, { level: 1 }) : gzipSync(text, { level: 1 });
}

export function unpack(parts: readonly string[]): unknown {
  return JSON.parse(unpackedText(parts));
}

/** A function of its own, so that its buffers can be freed while the text is parsed. */
function unpackedText(parts: readonly string[]): string {
  const bytes = Buffer.alloc(sum(parts.map((part) => Buffer.byteLength(part, 'base64'))));
  parts.reduce((at, part) => at + bytes.write(part, at, 'base64'), 0);
  // gzip ends with the size of its content. Unpacked in pieces, that would be in memory twice.
  const size = bytes.length < 4 ? 0 : bytes.readUInt32LE(bytes.length - 4);
  const chunkSize = Math.min(size, bytes.length * likelyRatio) + constants.Z_MIN_CHUNK;
  return gunzipSync(bytes, { maxOutputLength: maxUnpackedBytes, chunkSize }).toString();
}

/** Cuts packed bytes into pieces that each fit an object, in base64. */
export function splitIntoParts(bytes: Buffer): string[] {
  const count = Math.ceil(bytes.length / partBytes);
  return Array.from({ length: count }, (_, i) => bytes.toString('base64', i * partBytes, (i + 1) * partBytes));
}

/** `home` is packed too, where a tool that copies a namespace and replaces its name in all text does not reach. */
export function packInventory({ entries, config }: Inventory, home?: AppRef): Buffer {
  return pack({ entries: [...entries.values()], config, home: home?.namespace });
}

export function unpackInventory(head: LiveObject, parts: readonly string[]): Inventory & { home?: string } {
  return orDamaged(head, () => {
    const inventory = unpack(parts);
    if (!isInventory(inventory)) throw new Error('its inventory is incomplete');
    const { entries, config, home } = inventory as { entries: Entry[]; config: JsonObject[]; home?: string };
    return { entries: new Map(entries.map((entry) => [entry.key, entry])), config, home };
  });
}

export function parseHead(object: LiveObject): StoredHead {
  const format = Number(stringAt(object, 'data', 'format'));
  if (format > formatVersion) {
    throw new StrakeError(`${nameOf(identityOf(object))} is a record of format ${format}, made by a newer Strake`, {
      code: 'unsupported',
      waysOn: [`upgrade Strake: this one reads formats up to ${formatVersion}, and has changed nothing`],
    });
  }
  return orDamaged(object, () => {
    if (format !== formatVersion) throw new Error('it states no format');
    const head: unknown = JSON.parse(stringAt(object, 'data', 'head') ?? '');
    if (!isHead(head)) throw new Error('its head is incomplete');
    return head as StoredHead;
  });
}

function orDamaged<Value>(head: LiveObject, read: () => Value): Value {
  try {
    return read();
  } catch (cause) {
    throw damagedRecord(head, cause);
  }
}

export function damagedRecord(head: LiveObject, cause: unknown): StrakeError {
  return new StrakeError(`${nameOf(identityOf(head))} is not a readable app record: ${messageOf(cause)}`, {
    code: 'invalid',
    waysOn: [
      'restore it from a backup',
      { kind: 'adopt', goal: 'delete it and deploy', caveat: 'that keeps every object' },
    ],
    cause,
  });
}
