import {
  backoffMs,
  formatPath,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  nearest,
  objectAt,
  objectsAt,
  StrakeError,
  sleep,
  stringAt,
} from '../../base/index.ts';
import {
  apiVersionOf,
  builtin,
  type Discovery,
  hasStatus,
  type KubeClient,
  type ResourceType,
  unlessForbidden,
} from '../../kube/index.ts';
import { groupKindOf, nameOf, type Resource } from '../../manifest/index.ts';
import { withValue } from '../config/path-pattern.ts';
import { combined } from '../errors.ts';
import { isCustomResource } from '../kinds.ts';
import { containsNull } from './nulls.ts';
import type { Types } from './types.ts';
import type { Want } from './want.ts';

interface Schema {
  root: JsonObject;
  /** What `$ref` can name. */
  components: JsonObject;
}

/** What the schema of a custom resource leaves unsaid. */
const objectMeta = {
  properties: Object.fromEntries(
    [
      'name',
      'generateName',
      'namespace',
      'labels',
      'annotations',
      'ownerReferences',
      'finalizers',
      'creationTimestamp',
    ].map((name) => [name, {}]),
  ),
};
const implicitFields: JsonObject = { apiVersion: {}, kind: {}, metadata: objectMeta };

/** How often an identity that may not read a CRD asks for its schema, where a null needs one: for about five seconds. */
const publishingTries = 10;

/** Built-in schemas change only with the server, so they are kept as long as what discovery said of it. */
const builtinSchemas = new WeakMap<Discovery['types'], Map<string, Promise<JsonObject>>>();

/**
 * Finds misspelt fields before anything is written, and removes the nulls that a custom resource's schema does not
 * allow. A kind whose schema cannot be had is left for the server to judge.
 */
export async function checkAgainstSchemas(
  client: KubeClient,
  wants: readonly Want[],
  types: Types,
  signal: AbortSignal,
  unknownFields: 'refuse' | 'drop' = 'refuse',
): Promise<void> {
  const shared = builtinSchemas.get(types.discovery.types) ?? new Map<string, Promise<JsonObject>>();
  builtinSchemas.set(types.discovery.types, shared);
  const custom = new Map<string, Promise<JsonObject>>();
  const schemaOf = async (type: ResourceType): Promise<Schema | undefined> => {
    // What the server publishes of a custom resource lags behind its CRD, by up to seconds.
    const crd = types.crdOf(type) ?? (isCustomResource(type) ? await readCrd(client, type, signal) : undefined);
    const version = objectsAt(crd, 'spec', 'versions').find(({ name }) => name === type.version);
    const own = objectAt(version, 'schema', 'openAPIV3Schema');
    if (own) return { root: own, components: {} };
    const cache = isCustomResource(type) ? custom : shared;
    const dependsOnIt = (want: Want) => groupKindOf(want.type) === groupKindOf(type) && containsNull(want.resource);
    const patience = isCustomResource(type) && wants.some(dependsOnIt) ? publishingTries : 0;
    for (let tries = 0; ; tries++) {
      const loading = cache.get(apiVersionOf(type)) ?? fetchComponents(client, type, signal);
      cache.set(apiVersionOf(type), loading);
      const components = await loading.catch((error) => {
        cache.delete(apiVersionOf(type));
        signal.throwIfAborted();
        if (!(error instanceof StrakeError)) throw error;
        return undefined;
      });
      const root = Object.values(components ?? {})
        .filter(isObject)
        .find((schema) => describesType(schema, type));
      if (!components || root || tries >= patience) return components && root && { root, components };
      cache.delete(apiVersionOf(type));
      await sleep(backoffMs(tries, 50, 1000), signal);
    }
  };

  const errors: StrakeError[] = [];
  const typeName = ({ resource }: Want) => `${resource.apiVersion} ${resource.kind}`;
  const samples = new Map(wants.map((want) => [typeName(want), want.type]));
  const schemas = new Map(
    await Promise.all([...samples].map(async ([name, type]) => [name, await schemaOf(type)] as const)),
  );
  for (const want of wants) {
    const schema = schemas.get(typeName(want));
    if (schema) errors.push(...check(want, schema, unknownFields === 'drop'));
  }
  if (errors.length > 0) throw combined(errors, `${errors.length} fields are not known to the cluster`);
}

function readCrd(
  client: KubeClient,
  { plural, group }: ResourceType,
  signal: AbortSignal,
): Promise<Resource | undefined> {
  const name = `${plural}.${group}`;
  return client.get(builtin.customResourceDefinition, { name }, { signal }).catch(unlessForbidden);
}

/** None if the group is not published yet. */
async function fetchComponents(client: KubeClient, type: ResourceType, signal: AbortSignal): Promise<JsonObject> {
  const path = `/openapi/v3/${type.group ? 'apis' : 'api'}/${apiVersionOf(type)}`;
  const document = await client.request({ method: 'GET', path, signal }).catch((error) => {
    if (!hasStatus(error, 404)) throw error;
  });
  return objectAt(document, 'components', 'schemas') ?? {};
}

function describesType(schema: JsonObject, { group, version, kind }: ResourceType): boolean {
  const described = objectsAt(schema, 'x-kubernetes-group-version-kind');
  return described.some((named) => named.group === group && named.version === version && named.kind === kind);
}

function check(want: Want, { root, components }: Schema, dropsUnknown: boolean): StrakeError[] {
  const errors: StrakeError[] = [];
  const path: (string | number)[] = [];
  const resolve = (schema: JsonObject): JsonObject => {
    const reference = stringAt(schema, '$ref') ?? stringAt(schema, 'allOf', 0, '$ref');
    return reference ? (objectAt(components, reference.slice(reference.lastIndexOf('/') + 1)) ?? {}) : schema;
  };
  const descend = (step: string | number, value: Json | undefined, schema: JsonObject | undefined) => {
    if (!schema || typeof value !== 'object') return;
    path.push(step);
    if (value !== null) visit(value, resolve(schema));
    else if (!schema.nullable && typeof step === 'string') want.resource = withValue(want.resource, path, undefined);
    path.pop();
  };
  const meetUnknown = (at: JsonPath, siblings: string[]) => {
    if (dropsUnknown) want.resource = withValue(want.resource, at, undefined);
    else errors.push(unknownField(want, at, siblings));
  };
  const visit = (value: Json[] | JsonObject, schema: JsonObject) => {
    if (Array.isArray(value)) {
      for (const [index, item] of value.entries()) descend(index, item, objectAt(schema, 'items'));
      return;
    }
    let fields = objectAt(schema, 'properties');
    if (schema === root && isCustomResource(want.type)) fields = { ...fields, ...implicitFields };
    else if (schema['x-kubernetes-embedded-resource']) fields = { ...fields, ...implicitFields, metadata: {} };
    const open = !fields || schema.additionalProperties || schema['x-kubernetes-preserve-unknown-fields'];
    for (const [key, member] of Object.entries(value)) {
      const known = objectAt(fields, key);
      if (known || open) descend(key, member, known ?? objectAt(schema, 'additionalProperties'));
      else meetUnknown([...path, key], Object.keys(fields ?? {}));
    }
  };
  visit(want.resource, root);
  return errors;
}

export function unknownField(want: Want, path: JsonPath, siblings: readonly string[] = []): StrakeError {
  const meant = nearest(String(path.at(-1)), siblings);
  return new StrakeError(`${nameOf(want.identity)} has the unknown field ${formatPath(path)}`, {
    code: 'invalid',
    at: want.origin.at(path),
    waysOn: [
      meant ? `did you mean ${meant}?` : `check its spelling and indentation with kubectl explain ${want.type.plural}`,
      { kind: 'dropUnknownFields', goal: 'or leave such fields out,' },
    ],
  });
}
