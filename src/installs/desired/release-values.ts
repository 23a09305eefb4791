import { isUtf8 } from 'node:buffer';
import { createHmac } from 'node:crypto';
import type { Release, ValueSource } from '../../api/index.ts';
import { keyedData } from '../../api/index.ts';
import { decodeText, StrakeError } from '../../base/index.ts';
import { builtin } from '../../kube/index.ts';
import type { TextAssignment, ValuesFile } from '../../render/index.ts';
import { type EmptyInput, emptyPartsOf } from '../../sources/index.ts';
import type { InputReader } from './context.ts';

export interface ReleaseValues {
  values: ValuesFile[];
  set: TextAssignment[];
  patches: ValuesFile[];
  /** Changes with any content that was read, and tells nothing of it. */
  versions: string[];
}

type Selected = ValuesFile & { content: string; bytes: Uint8Array; version: string };

/** Reads all that the spec refers to, and so has it watched. */
export async function readReleaseValues(
  { metadata, spec: { forProvider } }: Release,
  run: InputReader,
  onEmpty?: (input: EmptyInput) => void,
): Promise<ReleaseValues> {
  const selectAll = (field: string, sources: readonly (ValueSource | undefined)[], defaultKey: string) =>
    Promise.all(
      sources.map(
        (source, index) =>
          source &&
          select(
            source,
            { where: `spec.forProvider.${field}[${index}]`, defaultKey, home: metadata.namespace },
            run,
            onEmpty,
          ),
      ),
    );
  const { values, valuesFrom = [], set = [], patchesFrom = [] } = forProvider;
  const [files, assigned, patches] = await Promise.all([
    selectAll('valuesFrom', valuesFrom, 'values.yaml'),
    selectAll(
      'set',
      set.map(({ valueFrom }) => valueFrom),
      'value',
    ),
    selectAll('patchesFrom', patchesFrom, 'patch.yaml'),
  ]);
  const inline = values ? [{ name: 'spec.forProvider.values', content: JSON.stringify(values) }] : [];
  return {
    values: [...files.filter((file) => file !== undefined), ...inline],
    set: set.flatMap(({ name, value, valueFrom }, index) => {
      const selected = assigned[index];
      const given = selected?.secret ? exactText(selected) : (selected?.content ?? value);
      return valueFrom && given === undefined ? [] : { text: `${name}=${given ?? ''}`, secret: selected?.secret };
    }),
    patches: patches.filter((file) => file !== undefined),
    versions: [...files, ...assigned, ...patches].map((file) => file?.version ?? ''),
  };
}

/** A file may lose its byte order mark, and a password may not. */
function exactText({ name, bytes }: Selected): string {
  if (isUtf8(bytes)) return Buffer.from(bytes).toString();
  throw new StrakeError(`${name} is not UTF-8 text, and cannot be set exactly`, { code: 'invalid' });
}

/** Undefined for one that is optional, and missing. */
async function select(
  { secretKeyRef, configMapKeyRef }: ValueSource,
  { where, defaultKey, home }: { where: string; defaultKey: string; home: string | undefined },
  run: InputReader,
  onEmpty?: (input: EmptyInput) => void,
): Promise<Selected | undefined> {
  const selector = secretKeyRef ?? configMapKeyRef;
  if (!selector) throw new StrakeError(`${where} has neither secretKeyRef nor configMapKeyRef`, { code: 'invalid' });
  const type = secretKeyRef ? builtin.secret : builtin.configMap;
  const [namespace, key] = [home ?? selector.namespace, selector.key || defaultKey];
  const object = await run.read(type, { namespace, name: selector.name });
  const data = object ? keyedData(object).data : {};
  const bytes = Object.hasOwn(data, key) ? data[key] : undefined;
  const what = `${type.kind} ${namespace}/${selector.name}`;
  if (object && (bytes || Object.keys(data).length === 0)) {
    const entries = bytes ? [[key, bytes] as const] : [];
    for (const part of emptyPartsOf({ kind: type.kind, name: selector.name }, entries, 'values')) onEmpty?.(part);
  }
  if (object && bytes) {
    const name = `${key} of ${what}`;
    return {
      name,
      content: decodeText(bytes, name),
      bytes,
      secret: Boolean(secretKeyRef),
      // Without the UID, which only a reader of the Secret has, no guess can be tested against it.
      version: createHmac('sha256', object.metadata.uid ?? '')
        .update(bytes)
        .digest('hex'),
    };
  }
  if (selector.optional) return undefined;
  throw new StrakeError(`${where}: the ${what} ${object ? `has no key ${key}` : 'does not exist'}`, {
    code: 'not-found',
    details: object ? [`its keys: ${Object.keys(data).join(', ')}`] : [],
    waysOn: ['add it, which starts a run at once, or mark the reference as optional'],
  });
}
