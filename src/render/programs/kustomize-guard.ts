import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { isAbsolute, join, relative } from 'node:path';
import {
  asText,
  decodeText,
  isObject,
  isUnder,
  type Json,
  type JsonObject,
  realPath,
  StrakeError,
  setKey,
} from '../../base/index.ts';
import { parseYaml } from '../../manifest/index.ts';

export const kustomizationNames = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

/** Fields that name other kustomizations. kustomize keeps files within a kustomization's folder, but not these. */
export const baseFields = new Set(['resources', 'bases', 'components']);

/** Fields that hold or name the configuration of built-in plugins, which names more files. */
export const pluginFields = new Set(['generators', 'transformers', 'validators']);

/** Fields, at any depth, whose text kustomize downloads if it is an address. */
export const fileFields = /^(?:crds|configurations|patchesstrategicmerge|paths?|files|envs?|targetfilepath)$/;

const address = /^(?:[^=\n]*=)?\s*https?:/i;
const repository = /^[a-z+]+::?\/|^git::|^[\w.-]+@|^github\.com[/:]/i;

/**
 * Refuses a kustomization that would reach beyond `root`, a private copy. Each file that steers kustomize is written
 * back as the JSON that was checked, so that the two cannot read it differently.
 */
export function confineKustomization(root: string, path: string): void {
  const folders = new Set([realPath(join(root, path))]);
  for (const folder of folders) {
    for (const file of kustomizationNames.map((name) => join(folder, name)).filter(isFile)) {
      const check = new FileCheck(root, folder, file);
      check.rewrite(file, (kustomization) => check.kustomization(kustomization));
      for (const base of check.bases) folders.add(base);
    }
  }
}

class FileCheck {
  /** The folders that the kustomization builds on. */
  readonly bases: string[] = [];
  readonly #root: string;
  readonly #folder: string;
  readonly #file: string;

  constructor(root: string, folder: string, file: string) {
    this.#root = root;
    this.#folder = folder;
    this.#file = file;
  }

  rewrite(file: string, check: (document: Json) => void): void {
    const real = this.#locate(relative(this.#folder, file));
    const name = relative(this.#root, file);
    writeFileSync(real, this.#checkedJson(decodeText(readFileSync(real), name), name, check));
  }

  kustomization(document: Json): void {
    if (!isObject(document)) return;
    this.#refuseAddresses(document);
    for (const [key, entries] of Object.entries(document)) {
      if (!Array.isArray(entries)) continue;
      if (baseFields.has(folded(key))) {
        this.bases.push(...entries.map((entry) => this.#locate(asText(entry))).filter((real) => !isFile(real)));
      } else if (pluginFields.has(folded(key))) this.#plugins(document, key, entries.map(asText));
    }
  }

  #plugins(document: JsonObject, key: string, entries: string[]): void {
    const check = (config: Json) => this.#refuseAddresses(config);
    const checked = entries.map((entry) => {
      if (/\n|^\s*\{/.test(entry)) return `${this.#checkedJson(entry, relative(this.#root, this.#file), check)}\n`;
      const real = this.#locate(entry);
      // What a folder's own kustomization makes of a plugin's configuration is known only once it has run.
      if (!isFile(real)) throw this.#refusal(`${key} names the folder ${entry}`, 'name the files that it holds');
      this.rewrite(real, check);
      return entry;
    });
    setKey(document, key, checked);
  }

  #checkedJson(text: string, name: string, check: (document: Json) => void): string {
    const documents = parseYaml(text, name);
    documents.forEach(check);
    return documents.map((document) => JSON.stringify(document)).join('\n---\n');
  }

  #refuseAddresses(value: Json | undefined, namesFiles = false): void {
    if (Array.isArray(value)) for (const item of value) this.#refuseAddresses(item, namesFiles);
    else if (isObject(value)) {
      for (const [key, item] of Object.entries(value)) this.#refuseAddresses(item, fileFields.test(folded(key)));
    } else if (namesFiles && address.test(asText(value))) throw this.#remote(asText(value));
  }

  #locate(reference: string): string {
    if (address.test(reference) || repository.test(reference)) throw this.#remote(reference);
    const path = join(this.#folder, reference);
    const real = existsSync(path) ? realPath(path) : undefined;
    if (isAbsolute(reference) || !isUnder(this.#root, real ?? path)) {
      throw this.#refusal(`${reference} lies outside the fetched files`, 'fetch the folder that holds both');
    }
    if (real) return real;
    const at = { file: relative(this.#root, this.#file) };
    throw new StrakeError(`${reference} is not among the fetched files`, { code: 'not-found', at });
  }

  #remote(reference: string): StrakeError {
    return this.#refusal(`${reference} is remote`, 'add it to spec.fetch, and name the folder that it lands in');
  }

  #refusal(problem: string, wayOn: string): StrakeError {
    const at = { file: relative(this.#root, this.#file) };
    return new StrakeError(`${problem}, which an App may not use`, { code: 'forbidden', at, waysOn: [wayOn] });
  }
}

/** Go matches field names in any case, by Unicode's rules. */
function folded(key: string): string {
  return key.normalize('NFKC').toLowerCase();
}

function isFile(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
}
