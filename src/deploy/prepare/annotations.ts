import { stringAt } from '../../base/index.ts';
import { identityOf, type Manifest, type Resource } from '../../manifest/index.ts';
import { type ChangeRule, parseChangeGroup, parseChangeRule } from '../config/change-rule.ts';
import { Field } from '../config/field.ts';
import { podPathOf } from '../kinds.ts';

export const updateStrategies = ['fallback-on-replace', 'always-replace', 'skip'] as const;
export type UpdateStrategy = (typeof updateStrategies)[number];

/** What a resource's `kapp.k14s.io/` annotations ask for. */
export interface Directives {
  /** `exists`: someone else makes it. `noop`: it is only named. */
  presence: 'managed' | 'exists' | 'noop';
  /** If it exists already, update it. */
  updateIfPresent: boolean;
  updateStrategy?: UpdateStrategy;
  versioned?: { keep: number; keepOriginal: boolean };
  nonce: boolean;
  renewAfterMs?: number;
  wait: boolean;
}

export function kappAnnotation({ metadata }: Resource, name: string): string | undefined {
  return metadata.annotations?.[`kapp.k14s.io/${name}`];
}

function annotationField({ resource, origin }: Manifest, name: string): Field {
  return new Field(resource, origin).at('metadata', 'annotations', name);
}

/** The annotations `kapp.k14s.io/NAME` and `kapp.k14s.io/NAME.anything`. */
export function annotationFamily(manifest: Manifest, name: string): Field[] {
  const plain = `kapp.k14s.io/${name}`;
  const keys = Object.keys(manifest.resource.metadata.annotations ?? {});
  return keys
    .filter((key) => key === plain || key.startsWith(`${plain}.`))
    .map((key) => annotationField(manifest, key));
}

const noDirectives: Readonly<Directives> = { presence: 'managed', updateIfPresent: false, nonce: false, wait: true };

export function parseDirectives(manifest: Manifest): Directives {
  const names = Object.keys(manifest.resource.metadata.annotations ?? {});
  if (!names.some((name) => name.startsWith('kapp.k14s.io/'))) return noDirectives;
  const has = (name: string) => kappAnnotation(manifest.resource, name) !== undefined;
  const read = <Value>(name: string, parse: (field: Field) => Value) =>
    kappAnnotation(manifest.resource, name) ? parse(annotationField(manifest, `kapp.k14s.io/${name}`)) : undefined;

  // These are read from the live object later, when a mistake in them could no longer be pointed to.
  read('delete-strategy', (field) => field.oneOf(['orphan']));
  parseOrdering(manifest);

  const createStrategy = read('create-strategy', (field) =>
    field.oneOf(['fallback-on-update', 'fallback-on-update-or-noop']),
  );
  const keep = read('num-versions', parseCount) ?? 5;
  return {
    presence: has('noop') ? 'noop' : has('exists') ? 'exists' : 'managed',
    updateIfPresent: createStrategy !== undefined,
    updateStrategy: read('update-strategy', (field) => field.oneOf(updateStrategies)),
    versioned: has('versioned') ? { keep, keepOriginal: has('versioned-keep-original') } : undefined,
    nonce: kappAnnotation(manifest.resource, 'nonce') === '',
    renewAfterMs: read('renew-duration', (field) => field.duration()),
    wait: isWaitedFor(manifest.resource),
  };
}

export function isWaitedFor(resource: Resource): boolean {
  return kappAnnotation(resource, 'disable-wait') === undefined;
}

export function parseOrdering(manifest: Manifest): { groups: string[]; rules: ChangeRule[] } {
  return {
    groups: annotationFamily(manifest, 'change-group').map(parseChangeGroup),
    rules: annotationFamily(manifest, 'change-rule').map((field) => parseChangeRule(field)),
  };
}

/** Whether the pods of a workload ask for their logs to be shown during a deploy. */
export function asksForLogs({ resource }: Manifest): boolean {
  const pod = podPathOf(identityOf(resource));
  return (
    pod !== undefined && stringAt(resource, ...pod, 'metadata', 'annotations', 'kapp.k14s.io/deploy-logs') !== undefined
  );
}

/** Whether the object itself asks to outlive the app. */
export function asksToBeKept(object: Resource): boolean {
  const helmPolicy = object.metadata.annotations?.['helm.sh/resource-policy'];
  return kappAnnotation(object, 'delete-strategy') === 'orphan' || helmPolicy?.trim().toLowerCase() === 'keep';
}

function parseCount(field: Field): number {
  if (!/^[1-9]\d*$/.test(field.text())) throw field.error('must be a whole number, 1 or more');
  return Number(field.text());
}
