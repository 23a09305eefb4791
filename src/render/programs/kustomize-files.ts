import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { asText, decodeText, isObject, type Json, leavesOf, readUserFile } from '../../base/index.ts';
import { parseYaml } from '../../manifest/index.ts';
import type { NamedFile } from '../workspace.ts';
import { baseFields, fileFields, kustomizationNames, pluginFields } from './kustomize-guard.ts';

/**
 * The files that kustomize reads for the kustomization in a folder, without those of its bases. Undefined if it reads
 * anything that cannot be seen from here, such as a download.
 */
export function filesOfKustomization(folder: string): NamedFile[] | undefined {
  const files: NamedFile[] = [];
  const kindOf = (name: string) => {
    try {
      const stats = statSync(resolve(folder, name));
      return stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : undefined;
    } catch {
      return undefined;
    }
  };
  const add = (name: string) => {
    const bytes = readUserFile(resolve(folder, name));
    files.push({ name, bytes });
    return bytes;
  };
  const documentsIn = (name: string) => parseYaml(decodeText(add(name), name), name);

  /** A `path` may also be a field's, a patch may stand in place of its file, and a generator's file may follow `KEY=`. */
  const addNamedIn = (value: Json | undefined): boolean => {
    if (Array.isArray(value)) return value.every(addNamedIn);
    return Object.entries(isObject(value) ? value : {}).every(([key, member]) => {
      const texts = fileFields.test(key.toLowerCase()) ? leavesOf(member) : [];
      const names = texts.flatMap((text) => [text, text.replace(/^[^=]*=/, '')]);
      for (const name of new Set(names)) if (kindOf(name) === 'file') add(name);
      return !names.some((name) => /^\s*https?:/i.test(name)) && addNamedIn(member);
    });
  };
  const addBase = (entry: string) => (kindOf(entry) === 'file' ? Boolean(add(entry)) : kindOf(entry) === 'folder');
  const addPlugin = (entry: string) =>
    /\n|^\s*\{/.test(entry)
      ? addNamedIn(parseYaml(entry, folder))
      : kindOf(entry) === 'file' && addNamedIn(documentsIn(entry));

  const kustomizations = kustomizationNames.filter((name) => kindOf(name) === 'file').flatMap(documentsIn);
  const fields = kustomizations.flatMap((document) => (isObject(document) ? Object.entries(document) : []));
  const isComplete = fields.every(([key, value]) => {
    const entries = Array.isArray(value) ? value.map(asText) : [];
    // kustomize takes these fields in any case, and the walk to a kustomization's bases does not.
    if (baseFields.has(key.toLowerCase())) return baseFields.has(key) && entries.every(addBase);
    return pluginFields.has(key.toLowerCase()) ? entries.every(addPlugin) : addNamedIn({ [key]: value });
  });
  return isComplete ? files : undefined;
}
