import { canonicalJson, formatPath, isObject, type Json, objectsAt, valueAt } from '../base/index.ts';
import { isConfigDocument } from '../deploy/index.ts';
import { identityOf, keyOf, type Manifest, parseKey } from '../manifest/index.ts';
import { type RenderedChart, resourcesIn } from '../render/index.ts';
import type { HelmRecord } from './helm-record.ts';
import { differingPaths, digestOf, type Inputs } from './inputs.ts';
import { manifestsIn } from './objects.ts';

/** Before and after the patches. */
export interface Render {
  plain: RenderedChart;
  patched: RenderedChart;
}

interface Comparison extends Render {
  inputs: Inputs;
  /** The same chart and values, rendered at another moment and as for an install. */
  renderAgain(): Promise<Render>;
}

type Objects = Record<string, Json>;

const differs = (a: Json | undefined, b: Json | undefined) => canonicalJson(a) !== canonicalJson(b);

/** Names what differs between a new render and a revision whose inputs are unknown. Empty if it can be taken over as it is. */
export async function differencesFrom(record: HelmRecord, render: Comparison): Promise<string[]> {
  const { inputs, plain, patched } = render;
  const hasObjects = Boolean(record.manifest) === Boolean(patched.manifest);
  if (record.madeFrom === digestOf(inputs) && hasObjects) return [];
  const hasSources = Boolean(record.chart.templates);
  const reasons = [
    ...(differs(chartTraitsOf(record, hasSources), chartTraitsOf(plain, hasSources)) ? ['the chart'] : []),
    ...differingPaths(record.config ?? {}, plain.config ?? {}).map((path) => formatPath(['values', ...path])),
    ...(lacksPatches(record, render) ? ['the patches'] : []),
  ];
  return reasons.length > 0 || !(await hasOtherObjects(record, render)) ? reasons : ['the objects'];
}

function chartTraitsOf({ chart: { metadata, values, templates, files } }: RenderedChart, withSources: boolean): Json {
  const charts = [metadata, ...objectsAt(metadata, 'dependencies')];
  const sources = [...(templates ?? []), ...(files ?? [])].map(({ name, data }) => `${name} ${data}`).sort();
  return {
    versions: charts.map(({ name, version, appVersion }) => ({ name, version, appVersion })),
    ...(withSources && { sources, defaults: values ?? {} }),
  };
}

function lacksPatches(record: HelmRecord, { plain, patched }: Render): boolean {
  if (plain === patched) return false;
  const [stored, after] = [objectsIn(record), objectsIn(patched)];
  const changed = differingPaths(objectsIn(plain), after);
  return changed.some((path) => differs(valueAt(stored, ...path), valueAt(after, ...path)));
}

/**
 * A record holds neither sub-charts nor patches, so only the objects can show an edit of those. Objects also differ
 * wherever a chart leaves something to chance, the time or `lookup`, and a second render tells where that is.
 */
async function hasOtherObjects(record: HelmRecord, render: Comparison): Promise<boolean> {
  const differ = (again: Render) =>
    hasEdit(objectsIn(record), objectsIn(render.patched), objectsIn(again.patched)) ||
    // Helm 3 does not patch hooks, and Helm 4 does.
    (['plain', 'patched'] as const).every((form) =>
      hasEdit(hooksIn(record), hooksIn(render[form]), hooksIn(again[form])),
    );
  return differ(render) && differ(await render.renderAgain());
}

/** Whether `stored` differs from the two renders in something on which they agree. */
export function hasEdit(stored: Objects, first: Objects, second: Objects): boolean {
  const keys = [...new Set([stored, first, second].flatMap(Object.keys))];
  const varying = keys.filter((key) => !(key in stored) && key in first !== key in second);
  const kindsNamedByChance = new Set(varying.map((key) => parseKey(key).kind));
  const isExplained = (key: string) => !(key in first) && kindsNamedByChance.has(parseKey(key).kind);
  return keys.some((key) => !isExplained(key) && isEdited(stored[key], first[key], second[key]));
}

function isEdited(...values: [stored: Json | undefined, first: Json | undefined, second: Json | undefined]): boolean {
  const [stored, first, second] = values;
  if (!differs(first, second)) return differs(stored, first);
  const [ofStored, ofFirst, ofSecond] = values.map(partsOf);
  if (!ofStored || !ofFirst || !ofSecond) return false;
  const steps = new Set([...ofStored.keys(), ...ofFirst.keys()]);
  return [...steps].some((step) => isEdited(ofStored.get(step), ofFirst.get(step), ofSecond.get(step)));
}

/** A text goes by its lines: a configuration file may hold a random password beside an edit. */
function partsOf(value: Json | undefined): Map<string, Json | undefined> | undefined {
  const parts = typeof value === 'string' && value.includes('\n') ? value.split('\n') : value;
  return isObject(parts) || Array.isArray(parts) ? new Map(Object.entries(parts)) : undefined;
}

function byKey(manifests: readonly Manifest[]): Objects {
  const objects = manifests.filter((manifest) => !isConfigDocument(manifest));
  return Object.fromEntries(objects.map(({ resource }) => [keyOf(identityOf(resource)), resource]));
}

function objectsIn(rendered: RenderedChart): Objects {
  return byKey(manifestsIn(rendered));
}

function hooksIn({ hooks }: RenderedChart): Objects {
  return byKey((hooks ?? []).flatMap(({ path, manifest }) => resourcesIn({ source: path, text: manifest })));
}
