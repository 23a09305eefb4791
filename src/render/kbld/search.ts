import { canonicalJson, isObject, type Json, type JsonPath, parseJson, unicodeEscape } from '../../base/index.ts';
import { parseYaml, sortedYaml } from '../../manifest/index.ts';
import { matchesImage, type SearchRule } from './config.ts';

/** Gives what takes the place of an image reference. */
export type Replace = (image: string) => string;

/** A copy of a document in which each image reference that the rules find is replaced. */
export function replaceImages(document: Json, rules: readonly SearchRule[], replace: Replace): Json {
  const path: JsonPath[number][] = [];
  const visitChild = (step: string | number, child: Json = null) => {
    path.push(step);
    const result = visit(child);
    path.pop();
    return result;
  };
  const visit = (value: Json): Json => {
    if (Array.isArray(value)) return value.map((item, index) => visitChild(index, item));
    if (isObject(value)) {
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, visitChild(key, item)]));
    }
    if (typeof value !== 'string' || value === '') return value;
    const rule = rules.find((candidate) => applies(candidate, path, value));
    return rule ? updated(value, rule.update, replace) : value;
  };
  return visit(document);
}

function applies({ key, value }: SearchRule, path: JsonPath, text: string): boolean {
  if (typeof key === 'string' && key !== path.at(-1)) return false;
  if (Array.isArray(key)) {
    const fits = (step: JsonPath[number], depth: number) =>
      key[depth] === step || (key[depth] === null && typeof step === 'number');
    if (key.length !== path.length || !path.every(fits)) return false;
  }
  return !value || matchesImage(value, text);
}

/** Embedded documents are written as kbld writes them, so that a takeover changes no ConfigMap and restarts no pod. */
function updated(text: string, update: SearchRule['update'], replace: Replace): string {
  if (!('rules' in update)) return update.strategy === 'none' ? text : replace(text);
  const json = parseJson(text);
  if (json !== undefined) {
    return canonicalJson(replaceImages(json, update.rules, replace)).replace(/[<>&\u2028\u2029]/g, unicodeEscape);
  }
  const documents = update.strategy === 'yaml' ? documentsIn(text) : [];
  const write = (document: Json) => `---\n${sortedYaml(replaceImages(document, update.rules, replace))}`;
  return documents.length > 0 ? documents.map(write).join('') : text;
}

/** The YAML documents in a text; none if it is not YAML. */
function documentsIn(text: string): Json[] {
  try {
    return parseYaml(text, '');
  } catch {
    return [];
  }
}
