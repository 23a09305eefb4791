import type { JsonObject } from '../../base/index.ts';
import type { ResourceType } from '../../kube/index.ts';
import type { Resource } from '../../manifest/index.ts';

/** A structural OpenAPI schema, as a CRD holds it. */
export type Schema = JsonObject;

export const text: Schema = { type: 'string' };
export const flag: Schema = { type: 'boolean' };
export const integer: Schema = { type: 'integer', format: 'int64' };
export const time: Schema = { type: 'string', format: 'date-time' };
export const texts: Schema = { type: 'array', items: text };
export const textMap: Schema = { type: 'object', additionalProperties: text };
export const freeForm: Schema = { type: 'object', nullable: true, 'x-kubernetes-preserve-unknown-fields': true };

export function object(properties: Record<string, Schema>, required?: string[]): Schema {
  return { type: 'object', properties, required };
}

/** A reference to an object, whose kind the field's own name gives. */
export const named: Schema = { type: 'object', properties: { name: text } };

export function list(items: Schema): Schema {
  return { type: 'array', items };
}

export function choice(...values: string[]): Schema {
  return { type: 'string', enum: values };
}

/** The same schema, with what `kubectl explain` says of it. */
export function doc(description: string, schema: Schema): Schema {
  return { ...schema, description };
}

export function column(name: string, jsonPath: string, extra: { type?: string; priority?: number } = {}): JsonObject {
  return { name, jsonPath, type: 'string', ...extra };
}

export function ageColumn(): JsonObject {
  return column('Age', '.metadata.creationTimestamp', { type: 'date' });
}

export interface Definition {
  description: string;
  spec?: Schema;
  /** The fields of a kind that has no spec. */
  body?: Record<string, Schema>;
  /** Served too, with the same schema. */
  olderVersions?: string[];
  /** Makes `status` a subresource. */
  status?: Schema;
  columns: JsonObject[];
  shortNames?: string[];
  categories?: string[];
  selectableFields?: string[];
  /** CEL rules on the whole object. */
  rules?: { rule: string; message: string }[];
}

export function customResourceDefinition(type: ResourceType, definition: Definition): Resource {
  const { group, version, kind, plural, namespaced } = type;
  const { description, spec, status, columns, shortNames, categories, selectableFields, rules } = definition;
  const { body = spec ? { spec } : {}, olderVersions = [] } = definition;
  const fields = { apiVersion: text, kind: text, metadata: { type: 'object' }, ...body, ...(status && { status }) };
  const served = {
    name: version,
    served: true,
    storage: true,
    schema: {
      openAPIV3Schema: { ...object(fields, Object.keys(body)), description, 'x-kubernetes-validations': rules },
    },
    subresources: status && { status: {} },
    additionalPrinterColumns: columns,
    selectableFields: selectableFields?.map((jsonPath) => ({ jsonPath })),
  };
  const versions = [...olderVersions.map((name) => ({ ...served, name, storage: false })), served];
  const names = { kind, listKind: `${kind}List`, plural, singular: kind.toLowerCase(), shortNames, categories };
  // Through JSON, so that no key is left holding `undefined`.
  return JSON.parse(
    JSON.stringify({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${plural}.${group}` },
      spec: { group, names, scope: namespaced ? 'Namespaced' : 'Cluster', versions },
    }),
  );
}
