// From targets with their own apps to one stack: what all of an app's targets share is said once, and the rest overrides it.
import { canonicalJson, groupBy, type Json, type JsonObject } from '../../base/index.ts';
import { escapeReferences } from '../file/references.ts';
import { apiVersion } from '../file/schema.ts';
import type { ImportedApp, ImportedTarget } from './targets.ts';
import type { Layer } from './values.ts';

/** A values file to write. Its path counts from the stack file's folder. */
export type ValuesToWrite = { path: string; app: string } & Exclude<Layer, { file: string }>;

/** Not `values`, which many helmfiles have. */
const valuesFolder = 'stack-values';

/** Longer maps go into files of their own. */
const maxInlineLength = 160;

export function composeStack(
  name: string,
  targets: readonly ImportedTarget[],
): { stack: JsonObject; files: ValuesToWrite[] } {
  const files: ValuesToWrite[] = [];
  const entryOf = (layer: Layer, app: string, folder: string): Json => {
    if ('file' in layer) return layer.file;
    if ('clear' in layer && fitsInline(JSON.stringify(layer.clear))) return layer.clear;
    const pathAt = (count: number) =>
      `${folder}/${app}${count > 1 ? `.${count}` : ''}${'secret' in layer ? '.sops' : ''}.yaml`;
    let count = 1;
    while (files.some(({ path }) => path === pathAt(count))) count++;
    files.push({ path: pathAt(count), app, ...layer });
    return pathAt(count);
  };
  const sectionOf = ({ name: app, fields, values, set, setString }: ImportedApp, folder: string): JsonObject => {
    const lists = { values: values.map((layer) => entryOf(layer, app, folder)), set, setString };
    return { ...fields, ...Object.fromEntries(Object.entries(lists).filter(([, list]) => list.length > 0)) };
  };

  const everywhere = targets.flatMap(({ apps }) => apps);
  const shared = Array.from(
    groupBy(everywhere, (app) => app.name),
    ([app, variants]) => sharedBy(app, variants),
  );
  const apps = shared.map((app) => ({ name: app.name, ...sectionOf(app, valuesFolder) }));
  const environments = [...new Set(targets.map(({ environment }) => environment))];
  const sections = targets.map((target) => {
    const overrides = shared.flatMap((base): [string, JsonObject][] => {
      const own = target.apps.find((app) => app.name === base.name);
      const section = own ? sectionOf(beyond(base, own), `${valuesFolder}/${target.name}`) : { enabled: false };
      return Object.keys(section).length > 0 ? [[base.name, section]] : [];
    });
    return {
      name: target.name,
      context: target.context,
      wave: environments.length > 1 ? environments.indexOf(target.environment) + 1 : undefined,
      overrides: overrides.length > 0 ? Object.fromEntries(overrides) : undefined,
    };
  });
  const spec = { targets: targets.some(({ context }) => context) ? sections : undefined, apps };
  const stack = {
    apiVersion,
    kind: 'Stack',
    metadata: { name },
    spec: escapeReferences(spec, { keepsForeign: false }),
  };
  return { stack, files };
}

/** A "#@" could make the stack file pass for a template. */
function fitsInline(json: string): boolean {
  return json.length <= maxInlineLength && !json.includes('#@');
}

/** An override adds to a list, so only the start that all have in common can be shared. */
function sharedBy(name: string, variants: readonly ImportedApp[]): ImportedApp {
  const isCommon = (read: (app: ImportedApp) => Json | undefined) =>
    new Set(variants.map((app) => canonicalJson(read(app) ?? null))).size === 1;
  const startOf = <Item extends Json>(read: (app: ImportedApp) => Item[]): Item[] => {
    const list = variants[0] ? read(variants[0]) : [];
    const end = list.findIndex((_, index) => !isCommon((app) => read(app)[index]));
    return end < 0 ? list : list.slice(0, end);
  };
  const fields = Object.entries(variants[0]?.fields ?? {}).filter(
    ([key, value]) => value !== undefined && isCommon((app) => app.fields[key]),
  );
  return {
    name,
    fields: Object.fromEntries(fields),
    values: startOf((app) => app.values),
    set: startOf((app) => app.set),
    setString: startOf((app) => app.setString),
  };
}

function beyond(base: ImportedApp, app: ImportedApp): ImportedApp {
  const fields = Object.entries(app.fields).filter(([key, value]) => value !== undefined && !(key in base.fields));
  return {
    name: app.name,
    fields: Object.fromEntries(fields),
    values: app.values.slice(base.values.length),
    set: app.set.slice(base.set.length),
    setString: app.setString.slice(base.setString.length),
  };
}
