import { asText, isObject, type Json, type JsonPath, stringAt, valueAt } from '../../base/index.ts';
import { parseYaml, sortedYaml, splitApiVersion } from '../../manifest/index.ts';
import type { Config } from '../config/config.ts';
import { expand } from '../config/path-pattern.ts';
import { isConfigMap, isInstall, isSecret, isServiceAccount, isWorkload } from '../kinds.ts';
import { annotationFamily } from './annotations.ts';
import type { Want } from './want.ts';

/** A place where one resource names another, and what to put there when that other gets a new name. */
export interface Mention {
  path: JsonPath;
  target: Want;
  rewritten(name: string): string;
}

const configMapKeys = ['configMap', 'configMapRef', 'configMapKeyRef'];
const secretKeys = [
  'secret',
  'secrets',
  'secretRef',
  'secretKeyRef',
  'imagePullSecrets',
  'kubeconfigSecretRef',
  'privateKeysSecretRef',
];

/** Where `holder` mentions a versioned resource. `versioned` lists those by their plain name. */
export function findMentions(holder: Want, versioned: ReadonlyMap<string, readonly Want[]>, config: Config): Mention[] {
  const mentions: Mention[] = [];
  const consider = (path: JsonPath, nameKey: string, accepts: (target: Want) => boolean) => {
    const reference = valueAt(holder.resource, ...path);
    const target = versioned
      .get(stringAt(reference, nameKey) ?? '')
      ?.find((want) => accepts(want) && fits(reference, holder, want));
    if (target && target !== holder) mentions.push({ path: [...path, nameKey], target, rewritten: (name) => name });
  };

  if (hasKnownReferences(holder)) {
    forEachMap(holder.resource, [], (path) => {
      const key = String(path.findLast((step) => typeof step === 'string'));
      if (configMapKeys.includes(key)) consider(path, 'name', ({ type }) => isConfigMap(type));
      if (secretKeys.includes(key)) consider(path, 'name', ({ type }) => isSecret(type));
      if (key === 'secret') consider(path, 'secretName', ({ type }) => isSecret(type));
    });
  }
  for (const { matches, references } of config.templateRules) {
    for (const { path, nameKey } of references.filter((reference) => reference.matches(holder.resource))) {
      for (const place of expand(holder.resource, path)) consider(place, nameKey, ({ resource }) => matches(resource));
    }
  }
  return [...mentions, ...explicitMentions(holder, versioned)];
}

function hasKnownReferences({ type }: Want): boolean {
  return isWorkload(type) || isServiceAccount(type) || isInstall(type) || type.group === 'packaging.carvel.dev';
}

/** A reference means its holder's namespace unless it names one, and may name a kind and a group. */
function fits(reference: Json | undefined, holder: Want, { identity }: Want): boolean {
  const namespace = stringAt(reference, 'namespace') || holder.identity.namespace;
  const apiVersion = stringAt(reference, 'apiVersion');
  return (
    (!identity.namespace || identity.namespace === namespace) &&
    (stringAt(reference, 'kind') ?? identity.kind) === identity.kind &&
    (apiVersion === undefined || splitApiVersion(apiVersion).group === identity.group)
  );
}

function forEachMap(value: Json | undefined, path: JsonPath, visit: (path: JsonPath) => void): void {
  if (typeof value !== 'object' || value === null) return;
  if (isObject(value)) visit(path);
  for (const [key, member] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    if (typeof member === 'object') forEachMap(member, [...path, key], visit);
  }
}

/** The annotation is rewritten in the form that kapp gives it, so that a takeover finds nothing changed. */
function explicitMentions(holder: Want, versioned: ReadonlyMap<string, readonly Want[]>): Mention[] {
  return annotationFamily(holder, 'versioned-explicit-ref').flatMap((field) => {
    const [reference] = parseYaml(field.text(), `${holder.origin.at().file} (a versioned-explicit-ref)`, {
      aliasGrowth: 100,
    });
    if (!isObject(reference) || !stringAt(reference, 'name') || !stringAt(reference, 'kind')) {
      throw field.error('must be YAML with apiVersion, kind and name');
    }
    const target = versioned.get(asText(reference.name))?.find((want) => fits(reference, holder, want));
    return target ? { path: field.path, target, rewritten: (name: string) => sortedYaml({ ...reference, name }) } : [];
  });
}
