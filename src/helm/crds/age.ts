// Which of two definitions of one CRD is the later. A CRD has no version number of its own, so this weighs the evidence.
import { hash } from 'node:crypto';
import {
  asText,
  canonicalJson,
  isObject,
  type Json,
  type JsonObject,
  objectAt,
  objectsAt,
  valueAt,
} from '../../base/index.ts';
import type { Resource } from '../../manifest/index.ts';
import type { ChartCrd, ChartName } from '../../render/index.ts';
import { compareVersions, parseLooseVersion } from '../../sources/index.ts';

/** `DIGEST CHART@VERSION…`: the schemas that were written, and the charts that they came from, innermost first. */
const originAnnotation = 'strake.dev/crd-origin';

/** The version of the generator says nothing of what it has generated. */
const generatorVersion = 'controller-gen.kubebuilder.io/version';

export type Age = 'newer' | 'older' | 'unknown';

/** The CRD as it is written: with the note by which a later deploy can tell its age. */
export function withOrigin({ resource, charts }: ChartCrd): Resource {
  const note = [digestOf(resource), ...charts.map(({ name, version }) => `${name}@${version}`)].join(' ');
  const annotations = { ...resource.metadata.annotations, [originAnnotation]: note };
  return { ...resource, metadata: { ...resource.metadata, annotations } };
}

/** How a chart's CRD stands to the `present` one. `earlier` are the charts that the release has had, oldest first. */
export function ageOf(crd: ChartCrd, present: Resource, earlier: readonly ChartName[] = []): Age {
  const origin = originOf(present);
  const byNumbers = compareDeclared(crd.resource, present) || compareCharts(crd.charts, origin);
  if (byNumbers) return byNumbers > 0 ? 'newer' : 'older';

  const directions = earlier.map((chart) => compareCharts(crd.charts, [chart]));
  if (directions.at(-1) === -1) return 'older';
  const goesFurther = directions.includes(1) && !directions.includes(-1);
  // If the content does not decide, the CRD counts as newer when it comes from the very chart version that wrote the present
  // one. If no chart's note is on that, it counts as newer when the release moves to a higher version than it has had.
  const advances = origin.length > 0 ? canonicalJson(origin) === canonicalJson(crd.charts) : goesFurther;
  const [ours, theirs] = [offersOf(crd.resource), offersOf(present)];
  for (const kind of ['fields', 'choices'] as const) {
    const [adds, drops] = [exceeds(ours[kind], theirs[kind]), exceeds(theirs[kind], ours[kind])];
    if (adds && drops) break;
    if (adds || drops) return adds ? 'newer' : 'older';
  }
  return advances ? 'newer' : 'unknown';
}

/** Whether two CRDs have one spec, once the server has filled in its defaults. */
export function hasSameSpec(a: Resource, b: Resource): boolean {
  return canonicalJson(withDefaults(a)) === canonicalJson(withDefaults(b));
}

function withDefaults(crd: Resource): Json | undefined {
  const names = objectAt(crd, 'spec', 'names');
  const kind = asText(names?.kind);
  return withoutZeros({
    conversion: { strategy: 'None' },
    ...objectAt(crd, 'spec'),
    names: { singular: kind.toLowerCase(), listKind: `${kind}List`, ...names },
  });
}

/** The server omits these, except in `default`, where they are the user's own values. */
function withoutZeros(value: Json | undefined): Json | undefined {
  if (Array.isArray(value)) return value.map((item) => withoutZeros(item) ?? null);
  if (!isObject(value)) return value;
  const isZero = (member: Json | undefined) => (Array.isArray(member) ? member.length === 0 : !member && member !== 0);
  const members = Object.entries(value).filter(([key, member]) => key === 'default' || !isZero(member));
  return Object.fromEntries(members.map(([key, member]) => [key, key === 'default' ? member : withoutZeros(member)]));
}

function digestOf(crd: Resource): string {
  const { fields, choices } = offersOf(crd);
  return hash('sha256', canonicalJson([...fields, ...choices].sort())).slice(0, 12);
}

/** None if someone has changed the schemas since the note was made. */
function originOf(crd: Resource): ChartName[] {
  const [digest, ...charts] = crd.metadata.annotations?.[originAnnotation]?.split(' ') ?? [];
  if (digest !== digestOf(crd)) return [];
  return charts.map((chart) => {
    const [name = '', version = ''] = chart.split('@');
    return { name, version };
  });
}

function compare(ours: string | undefined, theirs: string | undefined): number {
  const [a, b] = [ours, theirs].map((text) => parseLooseVersion(asText(text ?? '')));
  return a && b ? Math.sign(compareVersions(a, b)) : 0;
}

/** Many projects put their own version on their CRDs, which holds whatever chart ships them. Zero unless all agree. */
function compareDeclared(ours: Resource, theirs: Resource): number {
  const marksOf = ({ metadata }: Resource) => ({ ...metadata.labels, ...metadata.annotations });
  const [a, b] = [marksOf(ours), marksOf(theirs)];
  const keys = Object.keys(a).filter((key) => /[/-]version$/.test(key) && key !== generatorVersion);
  const [order = 0, ...others] = new Set(keys.map((key) => compare(a[key], b[key])).filter(Boolean));
  return others.length === 0 ? order : 0;
}

/** The innermost chart that differs decides: a sub-chart that only holds CRDs often keeps one version for ever. */
function compareCharts(ours: readonly ChartName[], theirs: readonly ChartName[]): number {
  const orders = ours.map(({ name, version }) => compare(version, theirs.find((one) => one.name === name)?.version));
  return orders.find(Boolean) ?? 0;
}

/** What users of a CRD can write: its versions and their fields, and the values of its enums. */
function offersOf(crd: Resource): Record<'fields' | 'choices', Set<string>> {
  const [fields, choices] = [new Set<string>(), new Set<string>()];
  const visit = (schema: JsonObject, path: string) => {
    fields.add(path);
    for (const choice of Array.isArray(schema.enum) ? schema.enum : []) choices.add(`${path}=${canonicalJson(choice)}`);
    const members = { ...objectAt(schema, 'properties'), '[]': schema.items, '*': schema.additionalProperties };
    for (const [name, member] of Object.entries(members)) if (isObject(member)) visit(member, `${path}.${name}`);
  };
  for (const version of objectsAt(crd, 'spec', 'versions').filter(({ served }) => served))
    visit(objectAt(version, 'schema', 'openAPIV3Schema') ?? {}, asText(valueAt(version, 'name')));
  return { fields, choices };
}

function exceeds(a: ReadonlySet<string>, b: ReadonlySet<string>): boolean {
  return [...a].some((item) => !b.has(item));
}
