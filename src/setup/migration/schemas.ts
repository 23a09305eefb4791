import {
  formatPath,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  objectAt,
  objectsAt,
  stringAt,
} from '../../base/index.ts';
import { type LiveObject, type Resource, splitApiVersion } from '../../manifest/index.ts';
import type { Finding } from './findings.ts';

/** The fields of an object's spec that the server would drop under its kind's CRD among these. */
export function lostFields(definitions: readonly Resource[], object: LiveObject, whose: string): Finding[] {
  const { group, version } = splitApiVersion(object.apiVersion);
  const crd = definitions.find(
    ({ spec }) => stringAt(spec, 'group') === group && stringAt(spec, 'names', 'kind') === object.kind,
  );
  const served = objectsAt(crd, 'spec', 'versions').find(({ name }) => name === version);
  const schema = objectAt(served, 'schema', 'openAPIV3Schema', 'properties', 'spec');
  const details = unknownIn(object.spec, schema, ['spec']).map(formatPath);
  const message = `it has fields that ${whose} CRD lacks, which would be lost`;
  return details.length > 0 ? [{ blocks: true, topic: 'schema', message, details, waysOn: ['take them out'] }] : [];
}

function unknownIn(value: Json | undefined, schema: JsonObject | undefined, path: JsonPath): JsonPath[] {
  if (!schema || schema['x-kubernetes-preserve-unknown-fields']) return [];
  if (Array.isArray(value))
    return value.flatMap((item, index) => unknownIn(item, objectAt(schema, 'items'), [...path, index]));
  return Object.entries(isObject(value) ? value : {}).flatMap(([key, member]) => {
    const field = objectAt(schema, 'properties', key) ?? objectAt(schema, 'additionalProperties');
    return field ? unknownIn(member, field, [...path, key]) : member === null ? [] : [[...path, key]];
  });
}
