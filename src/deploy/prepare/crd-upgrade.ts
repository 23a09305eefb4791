import {
  asText,
  canonicalJson,
  isObject,
  type Json,
  objectAt,
  objectsAt,
  StrakeError,
  stringAt,
  stringsAt,
  valueAt,
} from '../../base/index.ts';
import { type LiveObject, nameOf, type Resource } from '../../manifest/index.ts';
import type { Want } from './want.ts';

/** Refuses a change to a CRD under which objects that are already stored could become invalid or unreadable. */
export function checkCrdUpgrade({ resource, identity, origin }: Want, live: LiveObject): void {
  const versions = new Set(objectsAt(resource, 'spec', 'versions').map(({ name }) => name));
  const risks = [
    ...(stringAt(resource, 'spec', 'scope') === stringAt(live, 'spec', 'scope') ? [] : ['its scope changes']),
    ...stringsAt(live, 'status', 'storedVersions')
      .filter((name) => !versions.has(name))
      .map((name) => `the stored version ${name} is removed`),
    ...schemaNarrowings(live, resource),
  ];
  if (risks.length === 0) return;
  throw new StrakeError(`the change to ${nameOf(identity)} is not safe for existing objects`, {
    code: 'invalid',
    at: origin.at(),
    details: risks,
    waysOn: ['make the change in a new version, or deploy without the CRDUpgradeSafety check'],
  });
}

/** Where the schemas of the versions that two CRDs share allow less in the later. */
export function schemaNarrowings(old: Resource, next: Resource): string[] {
  const schemaOf = (version: Json | undefined) => valueAt(version, 'schema', 'openAPIV3Schema');
  const versions = new Map(objectsAt(next, 'spec', 'versions').map((version) => [version.name, version]));
  return objectsAt(old, 'spec', 'versions')
    .filter(({ name }) => versions.has(name))
    .flatMap((version) => narrowings(schemaOf(version), schemaOf(versions.get(version.name)), asText(version.name)));
}

function narrowings(old: Json | undefined, next: Json | undefined, path: string): string[] {
  if (!isObject(old)) return [];
  if (!isObject(next)) return [`${path} is removed`];
  const tightens = (bound: string, sign: number) =>
    typeof next[bound] === 'number' && !(sign * Number(next[bound]) <= sign * Number(old[bound]));
  const choices = (schema: typeof old) => (Array.isArray(schema.enum) ? schema.enum.map(canonicalJson) : undefined);
  const [before, after] = [choices(old), choices(next)];
  const own = [
    old.type !== next.type && `changes its type from ${old.type} to ${next.type}`,
    after && (before?.some((choice) => !after.includes(choice)) ?? true) && 'allows fewer values',
    ...['minimum', 'minLength', 'minItems', 'minProperties'].map(
      (bound) => tightens(bound, 1) && `has a higher ${bound}`,
    ),
    ...['maximum', 'maxLength', 'maxItems', 'maxProperties'].map(
      (bound) => tightens(bound, -1) && `has a lower ${bound}`,
    ),
    ...stringsAt(next, 'required').map((name) => !stringsAt(old, 'required').includes(name) && `now requires ${name}`),
  ];
  return [
    ...own.flatMap((risk) => (risk ? `${path} ${risk}` : [])),
    ...Object.entries(objectAt(old, 'properties') ?? {}).flatMap(([name, schema]) =>
      narrowings(schema, valueAt(next, 'properties', name), `${path}.${name}`),
    ),
    ...narrowings(old.items, next.items, `${path}[]`),
    ...narrowings(old.additionalProperties, next.additionalProperties, `${path}.*`),
  ];
}

/** `live` with the spec of `crd`, and with its labels and annotations added. */
export function upgradedCrd(live: LiveObject, crd: Resource): Resource {
  const labels = { ...live.metadata.labels, ...crd.metadata.labels };
  const annotations = { ...live.metadata.annotations, ...crd.metadata.annotations };
  const metadata = { ...live.metadata, annotations, ...(Object.keys(labels).length > 0 && { labels }) };
  return { ...live, metadata, spec: crd.spec };
}
