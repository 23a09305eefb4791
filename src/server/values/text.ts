// A values file as text, and the mistakes in it that a YAML reader passes over in silence.
import { isScalar, parseAllDocuments, type Scalar, visit } from 'yaml';
import { StrakeError } from '../../base/index.ts';
import { mergeValues, type ValuesFile } from '../../catalog/index.ts';
import { parseYaml, toYaml } from '../../manifest/index.ts';

export const fileOf = (text: string, name = 'values'): ValuesFile => ({ name, bytes: Buffer.from(text) });

/** With plain line ends, and without byte order marks. */
export const cleaned = (text: string) => text.replace(/\r\n?/g, '\n').replace(/^\ufeff/gm, '');

const untyped = { schema: 'failsafe', uniqueKeys: false, prettyErrors: false, logLevel: 'error' } as const;

/** Throws unless the text is a map in which every line counts. */
export function checkSyntax(written: string): void {
  const text = cleaned(written);
  mergeValues([fileOf(text)]);
  for (const document of parseAllDocuments(text, untyped)) {
    visit(document, {
      Map(_, { items }) {
        const offsets = new Map<string, number>();
        for (const { key } of items) {
          if (!isScalar(key) || (key.type === 'PLAIN' && key.value === '<<')) continue;
          const [name, offset] = [nameOf(key), key.range?.[0] ?? 0];
          const first = offsets.get(name);
          if (first !== undefined) {
            const message = `the key ${name} is repeated, so what line ${lineAt(text, first)} sets would be lost`;
            throw errorAt(text, offset, message, ['make one of the two']);
          }
          if (key.type === 'PLAIN' && /^[\s\u200b]|[\s\u200b]$/.test(name)) {
            throw errorAt(text, offset, 'this key has an invisible character in it', ['indent with plain spaces']);
          }
          offsets.set(name, offset);
        }
      },
    });
  }
}

/** `on` and `true` are one key, as are `0x50` and `80`. */
function nameOf({ type, value }: Scalar): string {
  const text = String(value);
  if (type !== 'PLAIN' || !/^([-+.\d][\w.+-]*|[a-z]{1,5})$/i.test(text)) return text;
  return Object.keys(unlessInvalid(() => parseYaml(`${text}: 0`, 'values')[0]) ?? {})[0] ?? text;
}

/** The same values in one document, since Helm 3 reads only the first. */
export function asOneDocument(text: string): string {
  if (parseAllDocuments(text, untyped).length <= 1) return text;
  const filled = parseYaml(text, 'values', { aliasGrowth: 100 });
  const unmarked = text.replace(/^(?:---|\.\.\.)(?:[ \t]*(?:\n|$(?!\n))|[ \t]+(?=#))/gm, '');
  const isEnough =
    filled.length <= 1 && parseAllDocuments(unmarked, untyped).every(({ errors }, at) => !at && !errors[0]);
  return isEnough ? unmarked : toYaml(mergeValues([fileOf(text)]));
}

const lineAt = (text: string, offset: number) => text.slice(0, offset).split('\n').length;

export function errorAt(text: string, offset: number, message: string, waysOn: string[]): StrakeError {
  return new StrakeError(message, { code: 'invalid', at: { file: 'values', line: lineAt(text, offset) }, waysOn });
}

export function unlessInvalid<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof StrakeError) return undefined;
    throw error;
  }
}
