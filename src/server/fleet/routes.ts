import { type Context, Hono } from 'hono';
import { errorAbout, StrakeError, stringAt, valueAt } from '../../base/index.ts';
import { diffLines } from '../../deploy/index.ts';
import {
  compareInstalls,
  idOf,
  kinds,
  type Listing,
  outdatedInstalls,
  readComparable,
  readInstall,
} from '../../installs/index.ts';
import { scopeOf } from '../catalog/index.ts';
import { clusterNamed } from '../clusters/directory.ts';
import type { ClusterEnv, UserEnv } from '../context.ts';
import { readBody } from '../http/body.ts';
import { changesOf } from '../installs/changes.ts';
import { KnownSecrets } from '../installs/known-secrets.ts';
import { checkedRef, fallbackOf } from '../installs/parameters.ts';
import type { Comparison, SourceCheck } from './wire.ts';

/** Each side is read with the user's own login to its cluster. */
export function comparisonRoutes(): Hono<UserEnv> {
  return new Hono<UserEnv>().post('/compare', async (c) => {
    const body = await readBody(c);
    const [first, second] = await Promise.all([
      readSide(c, valueAt(body, 'first')),
      readSide(c, valueAt(body, 'second')),
    ]);
    const { values, objects } = await compareInstalls(first, second, c.var.mask);
    return c.json<Comparison>({
      values: values && { lines: [...diffLines(values.fields)], isEmpty: values.isEmpty },
      objects: objects && { changes: changesOf(objects.diffs), alike: objects.alike },
      gaps: [first.gaps, second.gaps],
    });
  });
}

async function readSide({ var: { clusters, signal, mask } }: Context<UserEnv>, given: unknown) {
  const [cluster, kind, namespace, name] = ['cluster', 'kind', 'namespace', 'name'].map((key) => stringAt(given, key));
  const { connect } = clusterNamed(clusters, cluster);
  const ref = checkedRef({ kind, namespace, name });
  try {
    const install = await readInstall({ client: connect(), signal }, ref);
    mask.include(await new KnownSecrets().maskFor(install, install.record));
    return await readComparable(install);
  } catch (error) {
    throw errorAbout(`in ${cluster}`, error);
  }
}

/** `strake outdated`, for the installs that the catalog's watches cannot speak for. */
export function outdatedRoutes(): Hono<ClusterEnv> {
  return new Hono<ClusterEnv>().get('/outdated', async (c) => {
    const { sources, signal } = await scopeOf(c);
    const check = async (namespace?: string) =>
      (await outdatedInstalls(c.var, { namespace, only: hasOwnSource }, { mask: c.var.mask, signal }, sources)).checks;
    const checks = await check().catch(async (error) => {
      if (!isForbidden(error)) throw error;
      const each = fallbackOf(c).map((one) =>
        check(one).catch((cause) => (isForbidden(cause) ? [] : Promise.reject(cause))),
      );
      return (await Promise.all(each)).flat();
    });
    return c.json<SourceCheck[]>(
      checks
        .filter(({ state }) => state === 'outdated' || state === 'failed')
        .map(({ state, present, newest, reason, ...ref }) => ({
          id: idOf(ref),
          ...(state === 'outdated' ? { present, newest } : { reason }),
        })),
    );
  });
}

const isForbidden = (error: unknown) => error instanceof StrakeError && error.code === 'forbidden';

/** No address is asked merely because somebody wrote it into a spec: it must have given what now runs. */
function hasOwnSource({ summary: { kind, state, latest, version }, origin }: Listing): boolean {
  const isPackage = origin && 'package' in origin;
  const hasGiven = !kinds[kind].recordKind || ['ready', 'deployed', 'unhealthy'].includes(state);
  return !isPackage && Boolean(latest && version) && hasGiven;
}
