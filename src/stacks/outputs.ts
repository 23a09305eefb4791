// Reading an output from the cluster, and telling whether a plan will change it.
import {
  formatDuration,
  formatPath,
  isObject,
  type Json,
  type JsonPath,
  leavesOf,
  StrakeError,
  sleep,
  valueAt,
} from '../base/index.ts';
import {
  type AppRef,
  addHistory,
  type DeployEvent,
  type FieldChange,
  findRecord,
  type Proposal,
} from '../deploy/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { type Key, keyOf, nameOf, parseKey, splitApiVersion } from '../manifest/index.ts';
import { Mask } from '../mask/index.ts';
import type { Output } from './file/stack.ts';

/** An output without its place in the file, as a saved plan keeps it. */
export type OutputField = Omit<Output, 'place'>;

export const isSecretOutput = ({ apiVersion, kind }: OutputField) => apiVersion === 'v1' && kind === 'Secret';

/** `value` is undefined while the kind, the object or the field is not there. A Secret's goes into the mask. */
export async function readOutput(
  client: KubeClient,
  output: OutputField,
  { mask, signal }: { mask: Mask; signal: AbortSignal },
): Promise<{ key: Key; value: Json | undefined }> {
  const { apiVersion, kind, name, path } = output;
  const { group, version } = splitApiVersion(apiVersion);
  const find = async (fresh: boolean) => (await client.discover({ fresh, signal })).find({ group, kind }, version);
  const type = (await find(false)) ?? (await find(true));
  const identity = { group, kind, name, namespace: type?.namespaced === false ? '' : output.namespace };
  const found = type && valueAt(await client.get(type, identity, { signal }), ...path);
  if (found === undefined || found === null) return { key: keyOf(identity), value: undefined };
  const isEncoded = path[0] === (isSecretOutput(output) ? 'data' : 'binaryData') && apiVersion === 'v1';
  const value = isEncoded ? decoded(found) : found;
  if (isSecretOutput(output)) for (const text of leavesOf(value)) mask.addCredential(text);
  return { key: keyOf(identity), value };
}

/** An app may have put a secret of its own into a plain object. What it hides in an output, the reader hides too. */
export async function inheritSecrets(
  client: KubeClient,
  from: AppRef,
  value: Json,
  { mask, signal }: { mask: Mask; signal: AbortSignal },
): Promise<void> {
  const record = await findRecord(client, from, signal);
  if (!record) return;
  const theirs = new Mask();
  addHistory(theirs, client, record);
  await theirs.complete();
  for (const text of leavesOf(value)) for (const secret of theirs.secretsIn(text)) mask.addCredential(secret);
}

function decoded(value: Json): Json {
  if (!isObject(value)) return Buffer.from(String(value), 'base64').toString();
  return Object.fromEntries(Object.entries(value).map(([key, one = '']) => [key, decoded(one)]));
}

/** An operator may fill in a field some time after its app is healthy. */
export async function awaitOutput(
  client: KubeClient,
  { name, output }: { name: string; output: OutputField },
  options: { mask: Mask; signal: AbortSignal; timeoutMs: number; onEvent(event: DeployEvent): void },
): Promise<Json> {
  const { signal, timeoutMs, onEvent } = options;
  const since = Date.now();
  for (let waited = false; ; waited = true) {
    const { key, value } = await readOutput(client, output, options);
    if (value !== undefined) {
      if (waited) onEvent({ type: 'ready', key });
      return value;
    }
    const lack = `has no ${formatPath(output.path)}`;
    if (Date.now() - since >= timeoutMs) {
      throw new StrakeError(`the output ${name} has no value after ${formatDuration(timeoutMs)}`, {
        code: 'timeout',
        details: [`${nameOf(parseKey(key))} is absent, or ${lack}`],
        waysOn: ["check the output's name and fieldPath", { kind: 'waitLonger', goal: 'wait longer' }],
      });
    }
    if (!waited) onEvent({ type: 'waiting', key, since, cause: `it ${lack} yet, for the output ${name}`, details: [] });
    await sleep(500, signal);
  }
}

/** Whether a plan may change a field of an object. An empty path stands for all but its metadata. */
export async function mayChange(plan: Pick<Proposal, 'changes' | 'diff'>, key: Key, path: JsonPath): Promise<boolean> {
  const change = plan.changes.find((one) => one.key === key);
  if (!change || change.action === 'release') return false;
  if (change.action === 'create' || change.action === 'delete' || change.replaces) return true;
  const fields = (await plan.diff()).find((one) => one.key === key)?.fields ?? [];
  return fields.some((field) => affects(field.path, path));
}

/** A status follows from all of an object but its metadata. Any two items of one list are taken for the same. */
export function affects(changed: FieldChange['path'], read: JsonPath): boolean {
  if (read.length === 0 || read[0] === 'status') return changed[0] !== 'metadata';
  return read.every((step, index) => typeof changed[index] !== 'string' || changed[index] === step);
}
