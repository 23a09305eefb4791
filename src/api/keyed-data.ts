import { objectAt, stringAt } from '../base/index.ts';
import type { Resource } from '../manifest/index.ts';
import type { KeyedData } from '../sources/index.ts';
import { annotations } from './names.ts';

/** The values of a Secret or ConfigMap, decoded. */
export function keyedData(object: Resource): KeyedData;
export function keyedData(object: Resource | undefined): KeyedData | undefined;
export function keyedData(object: Resource | undefined): KeyedData | undefined {
  if (!object) return undefined;
  const decoded = (field: string, encoding: BufferEncoding) =>
    Object.entries(objectAt(object, field) ?? {}).map(([key, text]) => [key, Buffer.from(String(text), encoding)]);
  const entries =
    object.kind === 'Secret'
      ? decoded('data', 'base64')
      : [...decoded('binaryData', 'base64'), ...decoded('data', 'utf8')];
  const servers = stringAt(object, 'metadata', 'annotations', annotations.loginFor)?.match(/[^\s,]+/g) ?? undefined;
  return { type: stringAt(object, 'type'), data: Object.fromEntries(entries), servers };
}
