import { LRUCache } from 'lru-cache';
import { carvel, type HelmRepository, helmKinds } from '../../api/index.ts';
import { stringAt } from '../../base/index.ts';
import { globalNamespaceOf } from '../../catalog/index.ts';
import { type ResourceType, unlessForbidden } from '../../kube/index.ts';
import { discard, parseUrl, readAll, type SourceContext, send } from '../../sources/index.ts';
import { type RequestScope, requireKind } from './scope.ts';
import type { PackageId } from './wire.ts';

export interface Icon {
  type: string;
  bytes: Buffer;
}

const limits = { bytes: 2 ** 20, timeMs: 8000, keptMs: 3_600_000, failureKeptMs: 60_000 };

/** By content: a server's word for it is not to be trusted, and nothing but an image may be passed on. */
const signatures: [type: string, start: RegExp][] = [
  ['image/png', /^\x89PNG/],
  ['image/jpeg', /^\xff\xd8\xff/],
  ['image/gif', /^GIF8[79]a/],
  ['image/webp', /^RIFF.{4}WEBP/s],
  ['image/svg+xml', /^(?!.*<html)(\xef\xbb\xbf)?\s*(<[?!].*)?<svg[\s>]/is],
];

/** The icons of a catalog. The browser names a package, never an address. */
export class Icons {
  /** Fetched with no login, so they are anyone's. */
  readonly #byUrl = new LRUCache<string, { icon: Icon | undefined }>({ maxSize: 32 * 2 ** 20 });
  /** By the UID and version of a repository, which a user learns only by being allowed to read it. */
  readonly #addresses = new LRUCache<string, Map<string, string | undefined>>({
    maxSize: 50_000,
    sizeCalculation: ({ size }) => size + 1,
  });

  async find(scope: RequestScope, { kind, name }: PackageId): Promise<Icon | undefined> {
    requireKind(scope, kind);
    if (kind === 'carvel') {
      const encoded = stringAt(await nearest(scope, carvel.packageMetadata, name, false), 'spec', 'iconSVGBase64');
      return encoded ? asIcon(Buffer.from(encoded, 'base64')) : undefined;
    }
    const url = await this.#addressOf(scope, name);
    if (!url) return undefined;
    const known = this.#byUrl.get(url);
    if (known) return known.icon;
    const icon = await fetchIcon(url, scope.sources);
    const ttl = icon ? limits.keptMs : limits.failureKeptMs;
    this.#byUrl.set(url, { icon }, { ttl, size: (icon?.bytes.length ?? 0) + 1000 });
    return icon;
  }

  /** A repository's status can be most of a megabyte, and a page asks for dozens of icons. */
  async #addressOf(scope: RequestScope, refName: string): Promise<string | undefined> {
    const [name = '', ...rest] = refName.split('/');
    const seen = await nearest(scope, helmKinds.helmRepository, name, true);
    if (!seen) return undefined;
    const key = `${scope.client.server} ${seen.metadata.uid} ${seen.metadata.resourceVersion}`;
    const read = async () => {
      const whole = await scope.client.get(helmKinds.helmRepository, seen.metadata, { signal: scope.signal });
      const charts = (whole as HelmRepository | undefined)?.status?.charts ?? [];
      const found = new Map(charts.map(({ name, icon }) => [name, icon]));
      this.#addresses.set(key, found);
      return found;
    };
    const addresses = this.#addresses.get(key) ?? (await scope.sources.cache.flights.share(key, scope.signal, read));
    return addresses.get(rest.join('/'));
  }
}

async function nearest(
  { client, namespace, signal }: RequestScope,
  type: ResourceType,
  name: string,
  metadataOnly: boolean,
) {
  const read = (namespace: string) =>
    client.get(type, { namespace, name }, { metadataOnly, signal }).catch(unlessForbidden);
  return (await read(namespace)) ?? read(await globalNamespaceOf(client, signal));
}

async function fetchIcon(address: string, sources: SourceContext): Promise<Icon | undefined> {
  const inline = /^data:[^,]*;base64,(.*)/s.exec(address)?.[1];
  if (inline) return asIcon(Buffer.from(inline, 'base64'));
  const signal = AbortSignal.any([sources.signal, AbortSignal.timeout(limits.timeMs)]);
  try {
    const reply = await send({ url: parseUrl(address, ['https', 'http']), attempts: 1 }, { ...sources, signal });
    if (reply.status === 200) return asIcon(await readAll(reply.body, 'the icon', limits.bytes));
    discard(reply);
  } catch {
    // A card does without its icon, whatever the reason.
    sources.signal.throwIfAborted();
  }
  return undefined;
}

function asIcon(bytes: Buffer): Icon | undefined {
  const start = bytes.toString('latin1', 0, 2048);
  const [type] = signatures.find(([, signature]) => signature.test(start)) ?? [];
  return type ? { type, bytes } : undefined;
}
