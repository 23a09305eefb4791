// A chart's `lookup` as one of a render's reads.
import { isObject, type Json, StrakeError, stringAt } from '../base/index.ts';
import { type ClusterReply, secretsIn } from './chart/relay.ts';
import type { RenderContext } from './context.ts';

/** Fields that change though the object's content does not, and so are no reason to render again. */
const bookkeeping = new Set(['resourceVersion', 'managedFields', 'lastHeartbeatTime', 'renewTime']);

export const notFound: ClusterReply = {
  status: 404,
  body: { kind: 'Status', apiVersion: 'v1', status: 'Failure', reason: 'NotFound', code: 404 },
};

/**
 * Reads a path for a chart's `lookup`. Found, absent and forbidden are answers; any other reply is thrown as a failure.
 */
export async function lookUp(path: string, { lookups, sources }: RenderContext): Promise<ClusterReply> {
  const reply = (await lookups?.read(path, 'application/json')) ?? notFound;
  for (const secret of secretsIn(reply.body)) sources.mask.addSecret(secret);
  if ([200, 403, 404].includes(reply.status)) return reply;
  throw new StrakeError(`the chart's lookup of ${path} failed: ${stringAt(reply.body, 'message')}`, {
    code: 'unavailable',
  });
}

/** The part of a reply whose change is a reason to render again. */
export async function essenceOfLookup(reply: ClusterReply, { lookups }: RenderContext): Promise<Json> {
  const { status, body } = (await lookups?.foreignPart?.(reply)) ?? reply;
  if (status !== 200) return null;
  return stringAt(body, 'kind') === 'APIResourceList' || withoutBookkeeping(body);
}

function withoutBookkeeping(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutBookkeeping);
  if (!isObject(value)) return value;
  const kept = Object.entries(value).filter(([key]) => !bookkeeping.has(key));
  return Object.fromEntries(
    kept.map(([key, inner = null]) => [key, key === 'data' ? inner : withoutBookkeeping(inner)]),
  );
}
