import { canonicalJson, formatPosition, objectAt, StrakeError, stringAt } from '../../base/index.ts';
import type { ResourceType } from '../../kube/index.ts';
import { type Key, type Manifest, nameOf, type Resource } from '../../manifest/index.ts';
import type { Config } from '../config/config.ts';
import { eachItem, expand, type PathPattern, withValue } from '../config/path-pattern.ts';
import { shortDigest } from '../digest.ts';
import { combined } from '../errors.ts';
import { isStatefulSet, podPathOf } from '../kinds.ts';
import { kappAnnotation, parseDirectives } from './annotations.ts';
import { normalize } from './normalize.ts';
import type { NullLabels } from './nulls.ts';
import { type Types, UnknownKindError } from './types.ts';
import { hashOf, type Want, wantOf } from './want.ts';

export interface Placement {
  /** For resources that name none. */
  defaultNamespace: string;
  /** Moves every namespaced resource. */
  into?: string;
  /** Moves each namespace to another; one that is not listed is an error. */
  map?: Readonly<Record<string, string>>;
  /** Where resources may go; anywhere by default, and in any namespace if none are listed. */
  allowed?: { namespaces?: readonly string[]; cluster: boolean };
}

interface Context {
  types: Types;
  config: Config;
  placement: Placement;
  appId: string;
  nullLabels?: NullLabels;
  warn(message: string): void;
}

/** Gives each manifest its type, namespace and name. Identical ones count once. All mistakes are reported together. */
export function place(manifests: readonly Manifest[], context: Context): Want[] {
  const wants = new Map<Key, Want>();
  const errors: StrakeError[] = [];
  for (const manifest of manifests) {
    try {
      const want = placeOne(manifest, context, wants);
      const earlier = wants.get(want.key);
      if (!earlier) wants.set(want.key, want);
      else if (canonicalJson(earlier.resource) !== canonicalJson(want.resource)) throw definedTwice(earlier, want);
    } catch (error) {
      if (!(error instanceof StrakeError)) throw error;
      errors.push(error);
    }
  }
  if (errors.length > 0) {
    const error = combined(errors, `${errors.length} resources cannot be deployed as they are`);
    const unknown = errors.every((one) => one instanceof UnknownKindError) ? errors[0] : undefined;
    throw unknown ? new UnknownKindError(unknown.kind, error.message, error) : error;
  }
  return [...wants.values()];
}

function placeOne(manifest: Manifest, context: Context, placed: ReadonlyMap<Key, Want>): Want {
  const type = context.types.find(manifest.resource);
  if (!type) throw context.types.unknown(manifest);
  const namespace = type.namespaced ? namespaceFor(manifest, context.placement) : undefined;
  const { origin } = manifest;
  checkAllowed(manifest, namespace, context.placement);
  const moved = withValue(manifest.resource, ['metadata', 'namespace'], namespace);
  const { nullLabels, warn } = context;
  const normalized = normalize({ resource: moved, origin }, { nullLabels, plainStatus: type.plainStatus, warn });
  const resource = withAdditionalLabels(normalized, type, context.config);
  const basis = { resource, origin, type, directives: parseDirectives(manifest) };
  if (resource.metadata.name) return wantOf(basis);

  // Apply cannot generate names. One made from the content stays the same until the manifest changes.
  for (let twin = 0; ; twin++) {
    const suffix = shortDigest(context.appId + hashOf(resource) + twin).slice(0, 5);
    const name = `${resource.metadata.generateName?.slice(0, 58)}${suffix}`;
    const want = wantOf({ ...basis, resource: withValue(resource, ['metadata', 'name'], name) });
    if (!placed.has(want.key)) return want;
  }
}

/** Where a resource goes that names this namespace, or none. Undefined if the namespace is not mapped. */
export function placedNamespace(
  named: string | undefined,
  { defaultNamespace, into, map }: Placement,
): string | undefined {
  const given = named || defaultNamespace;
  return into ?? (map ? stringAt(map, given) : given);
}

function namespaceFor({ resource, origin }: Manifest, placement: Placement): string {
  const namespace = placedNamespace(resource.metadata.namespace, placement);
  if (namespace) return namespace;
  const given = resource.metadata.namespace || placement.defaultNamespace;
  throw new StrakeError(`the namespace ${given} is not mapped`, {
    code: 'usage',
    at: origin.at(['metadata', 'namespace']),
    waysOn: [{ kind: 'mapNamespace', goal: 'map it', value: given }],
  });
}

function checkAllowed({ resource, origin }: Manifest, namespace: string | undefined, { allowed }: Placement): void {
  if (!allowed || (namespace ? (allowed.namespaces?.includes(namespace) ?? true) : allowed.cluster)) return;
  throw new StrakeError(
    `${resource.kind} ${resource.metadata.name} is not allowed ${namespace ? `in ${namespace}` : 'at cluster scope'}`,
    {
      code: 'forbidden',
      at: origin.at(),
      waysOn: [namespace ? `add --allow-ns ${namespace}` : 'add --allow-cluster'],
    },
  );
}

function withAdditionalLabels(resource: Resource, type: ResourceType, config: Config): Resource {
  if (Object.keys(config.additionalLabels).length === 0) return resource;
  const templates: PathPattern[] = [[]];
  if (kappAnnotation(resource, 'disable-default-ownership-label-rules') === undefined) {
    templates.push(podPathOf(type) ?? []);
    if (isStatefulSet(type)) templates.push(['spec', 'volumeClaimTemplates', eachItem]);
  }
  const places = [
    ...templates.flatMap((template) => expand(resource, template)).map((path) => [...path, 'metadata', 'labels']),
    ...config.labelRules.filter(({ matches }) => matches(resource)).flatMap(({ path }) => expand(resource, path)),
  ];
  return places.reduce(
    (result, path) => withValue(result, path, { ...objectAt(result, ...path), ...config.additionalLabels }),
    resource,
  );
}

function definedTwice(first: Want, second: Want): StrakeError {
  const message = `${nameOf(second.identity)} is defined twice, differently; the first is at ${formatPosition(first.origin.at())}`;
  return new StrakeError(message, {
    code: 'invalid',
    at: second.origin.at(),
    waysOn: ['remove or rename one of them'],
  });
}
