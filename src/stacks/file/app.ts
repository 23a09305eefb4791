import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { isObject, type Json, objectAt, parseDuration, parseFieldPath, valueAt } from '../../base/index.ts';
import { existingPolicies } from '../../deploy/index.ts';
import { isAddress } from '../../installs/index.ts';
import { parsePairs, type TextAssignment } from '../../render/index.ts';
import { type Scope, substitute } from './references.ts';
import { appSettings } from './schema.ts';
import type { Section } from './shape.ts';
import { checkShape, type Place } from './shape.ts';
import type { AppSource, LocalChart, Output, RemoteChart, StackApp, ValuesEntry } from './stack.ts';

/** A value of the file, and where it stands. */
interface Located {
  value: Json;
  place: Place;
}

/** Where an app names another: in its `needs`, or by reading an output. */
interface Mention {
  name: string;
  output?: string;
  place: Place;
}

/** Reads one app for one target, from its own section and then the target's override of it. */
export class AppReader {
  readonly #layers: readonly [Section, Section];
  readonly #scope: Scope;
  readonly #folder: string;

  constructor(layers: readonly [Section, Section], scope: Scope, folder: string) {
    this.#layers = layers;
    this.#scope = scope;
    this.#folder = folder;
  }

  get isEnabled(): boolean {
    return this.#field('enabled').value !== false;
  }

  read(): { app: StackApp; mentions: Mention[] } {
    const [{ fields, place }] = this.#layers;
    const namespace = this.#namespace();
    const mentions: Mention[] = this.#items(this.#field('needs')).map(({ value, place }) => ({
      name: String(value),
      place,
    }));
    const values = this.#written('values')
      .flatMap((list) => this.#items(list))
      .map((item) => this.#valuesEntry(item, mentions));
    const timeout = this.#field('waitTimeout');
    const app: StackApp = {
      name: String(fields.name),
      namespace,
      source: this.#source(),
      values,
      needs: [...new Set(mentions.map(({ name }) => name))],
      outputs: this.#outputs(namespace),
      existing: existingPolicies.find((policy) => policy === this.#field('existing').value),
      waitTimeoutMs: durationOf(textOf(timeout.value, timeout.place), timeout.place),
      place,
    };
    return { app, mentions };
  }

  /** A field as each layer that has it wrote it. */
  #written(field: string): Located[] {
    return this.#layers.flatMap(({ fields, place }) => {
      const value = valueAt(fields, field) ?? null;
      return value === null ? [] : { value, place: place.within(field) };
    });
  }

  /** The same, with references replaced. A variable may be of any type, so the shape is checked again. */
  #replaced(field: string): Located[] {
    return this.#written(field).map(({ value: written, place }) => {
      const schema = appSettings.properties?.[field] ?? {};
      const found = substitute(written, this.#scope, place);
      // --var gives only text.
      const isSpeltFlag = schema.type?.includes('boolean') && (found === 'true' || found === 'false');
      const value = isSpeltFlag ? found === 'true' : found;
      checkShape(value, schema, place);
      return { value, place };
    });
  }

  /** The last layer's value; null if none has one. */
  #field(field: string): Located {
    return this.#replaced(field).at(-1) ?? { value: null, place: this.#layers[0].place };
  }

  #items({ value, place }: Located): Located[] {
    return Array.isArray(value) ? value.map((item, index) => ({ value: item, place: place.within(index) })) : [];
  }

  /** From the working folder. No path of a stack means standard input. */
  #path(written: Json): string {
    const path = isAbsolute(String(written)) ? String(written) : join(this.#folder, String(written));
    return path === '-' ? './-' : path;
  }

  #namespace(): string {
    const { value, place } = this.#field('namespace');
    const namespace = String(value ?? 'default');
    if (/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(namespace)) return namespace;
    throw place.error(`"${namespace}" cannot be a namespace's name`, 'use up to 63 lower-case letters, digits and "-"');
  }

  #valuesEntry({ value, place }: Located, mentions: Mention[]): ValuesEntry {
    const output: Scope['output'] = (name, output, place) => {
      mentions.push({ name, output, place });
      return '';
    };
    if (isObject(value)) {
      substitute(value, { ...this.#scope, output }, place);
      return { map: value, place };
    }
    const file = textOf(substitute(value, this.#scope, place), place);
    if (!file) throw place.invalid('is empty');
    return { file: this.#path(file), place };
  }

  /** An override that names files in place of a chart, or the reverse, wins. */
  #source(): AppSource {
    const has = (field: string) => (layer: Section) => (valueAt(layer.fields, field) ?? null) !== null;
    const both = this.#layers.find((layer) => has('chart')(layer) && has('files')(layer));
    if (both) throw both.place.invalid('has both chart and files; it takes one');
    const decides = this.#layers.findLast((layer) => has('chart')(layer) || has('files')(layer));
    if (!decides) throw this.#layers[0].place.invalid('needs a chart, or files');
    if (has('chart')(decides)) return this.#chartSource();
    const stray = ['set', 'setString', 'patches', 'skipCrds'].flatMap((field) => this.#written(field))[0];
    if (stray) throw stray.place.invalid('is for a chart, and this app has files');
    const files = this.#field('files');
    const listed = this.#items(files).map(({ value }) =>
      isAddress(String(value)) ? String(value) : this.#path(value),
    );
    if (listed.length === 0) throw files.place.invalid('is empty');
    return { format: 'manifests', files: listed, place: files.place };
  }

  #chartSource(): AppSource {
    const { place } = this.#field('chart');
    // Text is short for a map with that name, so that an override can add a version to it.
    let fields: Partial<RemoteChart> = {};
    for (const { value } of this.#replaced('chart'))
      fields = isObject(value) ? { ...fields, ...withoutNulls(value) } : { name: String(value) };
    const patches = this.#replaced('patches').flatMap((list) => this.#items(list));
    return {
      format: 'chart',
      chart: this.#chart(fields, place),
      set: [...this.#assignments('set', 'set'), ...this.#assignments('setString', 'set-string')],
      patches: patches.map(({ value }) => this.#path(value)),
      skipCrds: this.#field('skipCrds').value === true,
      place,
    };
  }

  #assignments(field: string, flag: TextAssignment['flag']): TextAssignment[] {
    return this.#replaced(field)
      .flatMap((list) => this.#items(list))
      .map(({ value, place }) => {
        if (!parsePairs(String(value))) throw place.invalid('must be KEY=VALUE, as --set takes it');
        return { flag, text: String(value) };
      });
  }

  #chart({ name, caFile, ...fields }: Partial<RemoteChart>, place: Place): LocalChart | RemoteChart {
    if (!name) throw place.invalid('has no name');
    const looksLocal = /^[./]|\.(?:tgz|tar\.gz)$/.test(name) || existsSync(this.#path(name));
    if (fields.repository || isAddress(name) || !looksLocal)
      return { ...fields, name, ...(caFile && { caFile: this.#path(caFile) }) };
    if (fields.version) throw place.invalid(`has a version, but ${name} is one chart, and no repository`);
    return { path: this.#path(name) };
  }

  #outputs(namespace: string): Map<string, Output> {
    const entries = this.#replaced('outputs').flatMap(({ value: outputs, place: all }) =>
      Object.keys(withoutNulls(outputs)).map((name): [string, Output] => {
        const place = all.within(name);
        if (!/^[\w-]+$/.test(name)) throw place.error("an output's name may hold only letters, digits, _ and -");
        const field = (key: string) => textOf(valueAt(outputs, name, key) ?? null, place.within(key)) ?? '';
        const path = parseFieldPath(field('fieldPath'));
        if (!path)
          throw place
            .within('fieldPath')
            .invalid('is no path such as status.loadBalancer.ingress[0].ip or data[tls.crt]');
        const object = { apiVersion: field('apiVersion'), kind: field('kind'), name: field('name') };
        return [name, { ...object, namespace: field('namespace') || namespace, path, place }];
      }),
    );
    return new Map(entries);
  }
}

function withoutNulls(value: Json): object {
  return Object.fromEntries(Object.entries(objectAt(value) ?? {}).filter(([, member]) => member !== null));
}

export function textOf(value: Json, place: Place): string | undefined {
  if (value === null || typeof value === 'string') return value ?? undefined;
  throw place.invalid('must be text', ...(typeof value === 'object' ? [] : ["put the variable's value in quotes"]));
}

export function durationOf(text: string | undefined, place: Place): number | undefined {
  const ms = text === undefined ? undefined : parseDuration(text);
  if (text !== undefined && ms === undefined) throw place.invalid('must be a duration, such as 90s, 10m or 1h30m');
  return ms;
}
