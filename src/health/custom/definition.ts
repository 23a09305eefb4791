// What a CRD says about the status that its objects will get.
import { type JsonObject, objectAt, objectsAt, stringAt } from '../../base/index.ts';
import type { Resource } from '../../manifest/index.ts';
import { summaryTypes } from './conditions.ts';
import { namesPhase } from './fields.ts';
import { meaningOfType } from './words.ts';

/** A controller will report on each object of the kind. */
export interface StatusPromise {
  /** A printer column shows the verdict, so a status that has none yet is not enough. */
  shown: boolean;
  /** The condition that sums the object up, where a column names one. */
  condition?: string;
}

/** A printer column. The table form of an object gives no path for a column that has a description. */
export interface Column {
  name: string;
  jsonPath?: string;
}

export function promiseOfCrd(crd: Resource, versionName: string): StatusPromise | undefined {
  const version = objectsAt(crd, 'spec', 'versions').find(({ name }) => name === versionName);
  const columns = objectsAt(version, 'additionalPrinterColumns').map((column) => ({
    name: stringAt(column, 'name') ?? '',
    jsonPath: stringAt(column, 'jsonPath'),
  }));
  const schema = objectAt(version, 'subresources', 'status') && objectAt(version, 'schema', 'openAPIV3Schema');
  return promiseOfColumns(columns) ?? promiseOfSchema(schema);
}

export function promiseOfColumns(columns: readonly Column[]): StatusPromise | undefined {
  const types = columns.flatMap(({ jsonPath }) => conditionIn(jsonPath) ?? []);
  const condition = summaryTypes.find((type) => types.includes(type));
  if (condition) return { shown: true, condition };
  return columns.some(showsVerdict) ? { shown: true } : undefined;
}

/** For a kind that has the status subresource. Having it promises nothing: scaffolding tools add it to every kind. */
export function promiseOfSchema(schema: JsonObject | undefined): StatusPromise | undefined {
  const fields = objectAt(schema, 'properties', 'status', 'properties') ?? {};
  return ['conditions', 'phase', 'state', 'ready', 'ancestors'].some((field) => field in fields)
    ? { shown: false }
    : undefined;
}

function conditionIn(jsonPath = ''): string | undefined {
  return /^\.status\.conditions\[\?\(@\.type ?== ?\\?["']([^"'\\]+)/.exec(jsonPath)?.[1];
}

function showsVerdict({ name, jsonPath }: Column): boolean {
  if (!jsonPath) return /^(ready|status|state|phase|health|healthy|available|synced)$/i.test(name);
  const type = conditionIn(jsonPath);
  if (type) return meaningOfType(type) === 'success';
  const [, field = ''] = /^\.status\.(\w+)(\.(phase|state|status))?$/.exec(jsonPath) ?? [];
  return jsonPath.startsWith('.status.conditions[') || /^ready(ToUse)?$/.test(field) || namesPhase(field);
}
