import { formatPath, type Json, type JsonObject, StrakeError } from '../base/index.ts';
import type { Fields } from '../sources/index.ts';
import { kappControllerVersion } from './context.ts';
import type { Reads } from './reads.ts';
import type { DownwardItem } from './steps.ts';

const facts = ['fieldPath', 'kubernetesVersion', 'kappControllerVersion', 'kubernetesAPIs'] as const;
const metadataFields = ['name', 'namespace', 'uid', 'labels', 'annotations'];

export function readDownwardItem(item: Fields): DownwardItem {
  const key = splitAtDots(item.requiredText('name'));
  if (key.includes('')) throw item.invalid('must be keys with one dot between them', 'name', 'write \\. for a dot');
  const fact = item.oneOf(facts);
  if (fact === 'kubernetesAPIs') {
    const apis = item.requiredChild(fact, ['groupVersions']);
    return { key, fact, given: apis.value('groupVersions') ? apis.texts('groupVersions') : undefined };
  }
  if (fact !== 'fieldPath') return { key, fact, given: item.requiredChild(fact, ['version']).text('version') };

  const [root, ...field] = parseFieldPath(item.requiredText(fact));
  if (root !== 'metadata' || (field[0] !== undefined && !metadataFields.includes(field[0]))) {
    const ways = `use ${metadataFields.map((name) => `metadata.${name}`).join(', ')}, or metadata.labels['KEY']`;
    throw item.invalid("must name one field of the App's metadata", fact, ways);
  }
  return { key, fact: 'metadata', field };
}

/** The part of kubectl's JSONPath that names one field: `{.a.b}`, `a.b`, `a['b.c']`, `a.b\.c`. */
function parseFieldPath(path: string): string[] {
  const bare = path.replace(/^\{(.*)\}$/, '$1').replace(/^\$?\.?/, '');
  const escaped = (key: string) => key.replace(/\\?\./g, '\\.');
  return splitAtDots(bare.replace(/\.?\[(['"])([^[]*?)\1\]/g, (_, _quote, key) => `.${escaped(key)}`));
}

function splitAtDots(text: string): string[] {
  return text.split(/(?<!\\)\./).map((key) => key.replace(/\\(.)/g, '$1'));
}

/** The item as a document of values. */
export async function downwardValues(item: DownwardItem, reads: Reads): Promise<Json> {
  const nest = (inner: Json, key: string): JsonObject => ({ [key]: inner });
  return item.key.reduceRight(nest, await factOf(item, reads));
}

async function factOf(item: DownwardItem, reads: Reads): Promise<Json> {
  switch (item.fact) {
    case 'kubernetesVersion':
      return item.given ?? reads.ask('kubernetesVersion', null);
    case 'kappControllerVersion':
      return item.given ?? kappControllerVersion;
    case 'kubernetesAPIs':
      return item.given ?? (await reads.ask('kubernetesAPIs', null)).groupVersions;
    case 'metadata': {
      const value = await reads.ask('metadata', item.field);
      if (value !== undefined) return value;
      throw new StrakeError(`the App has no ${formatPath(['metadata', ...item.field])}, which downwardAPI asks for`, {
        code: 'not-found',
      });
    }
  }
}
