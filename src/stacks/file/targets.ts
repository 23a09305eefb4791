// From the sections of a file whose shape has been checked, to each target with its own apps.

import { dirname } from 'node:path';
import {
  isObject,
  type Json,
  type JsonObject,
  numberAt,
  objectAt,
  type StrakeError,
  setKey,
  valueAt,
} from '../../base/index.ts';
import { originNamed } from '../../manifest/index.ts';
import { sortByNeeds } from '../schedule.ts';
import { AppReader, durationOf, textOf } from './app.ts';
import { type Scope, substitute, type Variable } from './references.ts';
import { Place, type Section, suggest } from './shape.ts';
import type { StackApp, Target } from './stack.ts';

interface Sections {
  file: string;
  spec: Section;
  targets: Section[];
  apps: Section[];
  givenVars: JsonObject;
}

export function targetsOf({ file, spec, targets, apps, givenVars }: Sections): Target[] {
  const named = byName(apps, 'app');
  const listed = targets.length > 0 ? targets : [{ fields: { name: 'default' }, place: spec.place }];
  return Array.from(byName(listed, 'target'), ([name, section]): Target => {
    const { fields, place } = section;
    const given = { fields: { vars: givenVars }, place: new Place(originNamed('--var')) };
    const scope = { target: { name }, vars: mergeVars([spec, section, given]) };
    const field = (key: string) => textOf(substitute(fields[key] ?? null, scope, place.within(key)), place.within(key));
    const context = field('context');
    // To a kubeconfig, no name means the current context.
    if (context === '') throw place.within('context').invalid('is empty', 'give its variable a value');
    return {
      name,
      context,
      wave: numberAt(fields, 'wave') ?? 1,
      soakMs: durationOf(field('soak'), place.within('soak')) ?? 0,
      vars: scope.vars,
      apps: appsOf(named, section, scope, dirname(file)),
      place,
    };
  });
}

function byName(sections: readonly Section[], what: string): Map<string, Section> {
  const named = new Map<string, Section>();
  for (const section of sections) {
    const name = String(section.fields.name);
    const line = named.get(name)?.place.position.line;
    if (named.has(name))
      throw section.place
        .within('name')
        .error(`there is another ${what} named ${name}${line ? `, on line ${line}` : ''}`);
    named.set(name, section);
  }
  return named;
}

/** The later wins, and maps merge key by key. */
function mergeVars(layers: readonly Section[]): Map<string, Variable> {
  const vars = new Map<string, Variable>();
  for (const { fields, place } of layers) {
    for (const [name, value = null] of Object.entries(objectAt(fields, 'vars') ?? {}))
      vars.set(name, { value: merged(vars.get(name)?.value, value), place: place.within('vars', name) });
  }
  return vars;
}

function merged(base: Json | undefined, top: Json): Json {
  if (!isObject(base) || !isObject(top)) return top;
  const result = { ...base };
  for (const [key, value = null] of Object.entries(top)) setKey(result, key, merged(valueAt(base, key), value));
  return result;
}

function appsOf(named: ReadonlyMap<string, Section>, target: Section, scope: Scope, folder: string): StackApp[] {
  const overrides = objectAt(target.fields, 'overrides') ?? {};
  const unknownApp = (name: string, place: Place) =>
    place.error(`there is no app ${name} in the stack`, ...suggest(name, named.keys()));
  for (const name of Object.keys(overrides))
    if (!named.has(name)) throw unknownApp(name, target.place.within('overrides', name));

  const enabled = Array.from(named, ([name, section]) => {
    const override = { fields: objectAt(overrides, name) ?? {}, place: target.place.within('overrides', name) };
    return new AppReader([section, override], scope, folder);
  }).flatMap((reader) => (reader.isEnabled ? reader.read() : []));
  const apps = new Map(enabled.map(({ app }) => [app.name, app]));

  for (const { app, mentions } of enabled) {
    for (const { name, output, place } of mentions) {
      const needed = apps.get(name);
      if (!named.has(name)) throw unknownApp(name, place);
      if (!needed) {
        throw place.error(
          `${app.name} needs ${name}, which is not enabled on the target ${scope.target.name}`,
          `in that target's overrides, disable ${app.name} too${output ? '' : ', or give it other needs'}`,
        );
      }
      if (output !== undefined && !needed.outputs.has(output)) throw noSuchOutput(needed, output, place);
    }
  }
  const sorted = sortByNeeds([...apps.values()]);
  if ('order' in sorted) return sorted.order;
  const [first, second] = sorted.cycle;
  const mention = enabled.find(({ app }) => app.name === first)?.mentions.find(({ name }) => name === second);
  throw (mention ?? target).place.error(`apps need each other in a cycle: ${sorted.cycle.join(' → ')}`);
}

export function noSuchOutput({ name, outputs }: StackApp, output: string, place: Place): StrakeError {
  return place.error(`${name} has no output ${output}`, ...suggest(output, outputs.keys()));
}
