import { createHash, type Hash } from 'node:crypto';
import { formatPath, groupBy, isObject, type JsonObject, objectAt, StrakeError, stringAt } from '../../base/index.ts';
import { parseYaml } from '../../manifest/index.ts';
import type { Mask } from '../../mask/index.ts';
import { type Keyring, recoverDataKey } from './data-key.ts';
import { type Leaf, layoutOf, type Range } from './layout.ts';
import { asScalar, isSealed, macTextOfPlain, unseal } from './values.ts';

interface Edit extends Range {
  text: string;
}

/** A YAML text's documents, without the lines between them. */
export function splitDocuments(text: string): string[] {
  return text.replace(/\r\n?/g, '\n').split(/^---(?:[ \t].*)?$\n?/m);
}

/** What sops recorded of a document, if it encrypted it. */
function sopsMetadata(document: string, file: string): JsonObject | undefined {
  const metadata = document.includes('ENC[') ? objectAt(parseYaml(document, file)[0], 'sops') : undefined;
  return metadata?.mac ? metadata : undefined;
}

/**
 * Decrypts what is encrypted among the documents of a stream. Documents that came from one file share its MAC, so
 * `decryptFile` gets them together.
 */
export async function decryptEachFile(
  text: string,
  name: string,
  decryptFile: (documents: string[]) => Promise<string[]>,
): Promise<string> {
  const documents = splitDocuments(text);
  const byMac = groupBy([...documents.entries()], ([, document]) => sopsMetadata(document, name)?.mac);
  byMac.delete(undefined);
  for (const group of byMac.values()) {
    const decrypted = await decryptFile(group.map(([, document]) => document));
    for (const [position, [index]] of group.entries()) documents[index] = decrypted[position] ?? '';
  }
  return documents.join('---\n');
}

/**
 * Decrypts the documents of one YAML or JSON file in place, so that order and comments stay. Nothing is given back
 * unless the MAC shows that no value was changed, added, removed or moved.
 */
export async function decryptDocuments(
  documents: readonly string[],
  file: string,
  keyring: Keyring,
  mask: Pick<Mask, 'add'>,
): Promise<string[]> {
  const metadata = documents.map((document) => sopsMetadata(document, file)).find(Boolean);
  if (!metadata) {
    throw new StrakeError('the file was not encrypted by sops', {
      code: 'invalid',
      at: { file },
      waysOn: ['encrypt it, or take .sops out of its name'],
    });
  }
  const dataKey = await recoverDataKey(metadata, keyring, file);
  const decryption = new Decryption({ file, metadata, dataKey, mask, mustBeSealed: await sealingRule(metadata, file) });
  const decrypted = documents.map((document) => decryption.document(document));
  decryption.verify();
  return decrypted;
}

interface Setting {
  file: string;
  metadata: JsonObject;
  dataKey: Uint8Array;
  mask: Pick<Mask, 'add'>;
  mustBeSealed(leaf: Leaf): boolean;
}

class Decryption {
  readonly #setting: Setting;
  readonly #mac: Hash = createHash('sha512');
  readonly #sealedOnly: boolean;

  constructor(setting: Setting) {
    this.#setting = setting;
    this.#sealedOnly = setting.metadata.mac_only_encrypted === true;
    if (this.#sealedOnly) this.#mac.update(createHash('sha256').update('sops').digest());
  }

  document(text: string): string {
    const { file } = this.#setting;
    const [value] = parseYaml(text, file);
    if (value === undefined) return text;
    const { leaves, metadata } = layoutOf(text, file);
    const edits = [...leaves.flatMap((leaf) => this.#leaf(leaf, text) ?? []), ...this.#comments(text, leaves)];
    if (!/^\s*\{/.test(text)) return applyEdits(text, metadata ? [...edits, { ...metadata, text: '' }] : edits);
    const [json] = parseYaml(applyEdits(text, edits), file);
    return `${JSON.stringify(isObject(json) ? { ...json, sops: undefined } : json, null, 2)}\n`;
  }

  verify(): void {
    const { metadata, dataKey } = this.#setting;
    const recorded = unseal(stringAt(metadata, 'mac') ?? '', dataKey, stringAt(metadata, 'lastmodified') ?? '');
    if (recorded?.bytes.toString() !== this.#mac.digest('hex').toUpperCase()) throw this.#changed('its MAC differs');
  }

  #leaf(leaf: Leaf, document: string): Edit | undefined {
    const { dataKey, mask, mustBeSealed } = this.#setting;
    // A comment among a list's items is stored as one more item.
    const isComment = leaf.text.endsWith(',type:comment]') && document.startsWith('- ', leaf.start - 2);
    const clear = leaf.plain ? macTextOfPlain(leaf.text) : leaf.text;
    if (clear === '' || !(mustBeSealed(leaf) || isComment)) {
      if (!this.#sealedOnly) this.#mac.update(clear);
      return undefined;
    }
    const value = unseal(leaf.text, dataKey, placeOf(leaf.keys));
    if (!value) throw this.#changed(`${formatPath(leaf.keys)} does not decrypt`);
    mask.add(value.bytes.toString(), String(leaf.keys.at(-1)));
    if (isComment) return { start: leaf.start - 2, end: leaf.end, text: comment(value.bytes) };
    this.#mac.update(value.bytes);
    return { start: leaf.start, end: leaf.end, text: asScalar(value) };
  }

  /** A comment belongs to a map that holds the value before or after it; only its own place opens it. */
  *#comments(text: string, leaves: readonly Leaf[]): Generator<Edit> {
    let next = 0;
    for (const { 0: marked, index } of text.matchAll(/#ENC\[\S+,type:comment\]/g)) {
      while ((leaves[next]?.end ?? text.length) <= index) next++;
      if ((leaves[next]?.start ?? text.length) <= index) continue;
      const around = [leaves[next]?.keys ?? [], leaves[next - 1]?.keys ?? []];
      const places = around.flatMap((keys) => [[], ...keys.map((_, depth) => keys.slice(0, depth + 1))]);
      const [value] = places.flatMap((keys) => unseal(marked.slice(1), this.#setting.dataKey, placeOf(keys)) ?? []);
      if (!value) continue;
      this.#setting.mask.add(value.bytes.toString());
      yield { start: index, end: index + marked.length, text: comment(value.bytes) };
    }
  }

  #changed(evidence: string): StrakeError {
    return new StrakeError(`the file was changed after it was encrypted: ${evidence}`, {
      code: 'unverified',
      at: { file: this.#setting.file },
      waysOn: ['restore it, and make changes with sops edit'],
    });
  }
}

/** The file's own rule of which values are encrypted, so that one put there in the clear is noticed. */
async function sealingRule(metadata: JsonObject, file: string): Promise<Setting['mustBeSealed']> {
  if (metadata.encrypted_comment_regex || metadata.unencrypted_comment_regex) return ({ text }) => isSealed(text);
  for (const [prefix, sealed] of [['encrypted', true] as const, ['unencrypted', false] as const]) {
    const [suffix, regex] = [stringAt(metadata, `${prefix}_suffix`), stringAt(metadata, `${prefix}_regex`)];
    const matches = regex ? await regexTest(regex, file) : suffix && ((key: string) => key.endsWith(suffix));
    if (matches) return ({ keys }) => keys.some(matches) === sealed;
  }
  return ({ keys }) => !keys.some((key) => key.endsWith('_unencrypted'));
}

async function regexTest(source: string, file: string): Promise<(key: string) => boolean> {
  const { RE2JS } = await import('re2js');
  try {
    const pattern = RE2JS.compile(source);
    return (key) => pattern.matcher(key).find();
  } catch (cause) {
    throw new StrakeError(`${source} is not a regular expression`, { code: 'invalid', at: { file }, cause });
  }
}

function placeOf(keys: readonly string[]): string {
  return `${keys.join(':')}:`;
}

/** The MAC leaves comments out, so none may run on into a line of data. */
function comment(bytes: Buffer): string {
  return `#${bytes.toString().replace(/[\r\n\u0085\u2028\u2029]/g, ' ')}`;
}

function applyEdits(text: string, edits: readonly Edit[]): string {
  let [result, from] = ['', 0];
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    if (edit.start < from) continue;
    result += text.slice(from, edit.start) + edit.text;
    from = edit.end;
  }
  return result + text.slice(from);
}
