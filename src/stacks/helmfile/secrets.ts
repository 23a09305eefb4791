// Which values may be written in the clear. Templates can fetch a secret from anywhere and encode it in any way, and
// helmfile does not say which did. So a value counts as public only if the repository already shows each of its words.
import { isObject, type Json, type JsonObject, setKey, stringAt } from '../../base/index.ts';

/** `path` has the keys that lead to the value. */
export type SecretTest = (value: string, path: readonly string[]) => boolean;

const credentialKey =
  /(?:pass(?:word|wd|phrase)|(?:^|[-_.])(?:pass|pwd?)|token|(?:api|access|secret|private)[-_]?key|client[-_]?secret)$/i;
const credentialVariable = /PASS|SECRET|TOKEN|CRED|(?:^|_)(?:PW|KEY|PIN)(?:_|$)|_PWD$/i;
const credentialText = /:\/\/[^\s/:@]*:[^\s/]+@|PRIVATE KEY-----/;

/** An address such as `ref+vault://…`, which helmfile looks up when it deploys. */
export function holdsStoreAddress(text: string): boolean {
  return /ref\+\w+:\/\//.test(text);
}

export function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

/**
 * `vouchedFor` are paths such as `image.tag`, at or under which the user says that there is no secret. `env` is what
 * helmfile ran with: a credential there is secret wherever it turns up, though it be made of the repository's own words.
 */
export function secretTest(
  publicWords: ReadonlySet<string>,
  vouchedFor: readonly string[] = [],
  env: NodeJS.ProcessEnv = {},
): SecretTest {
  const phraseOf = (text: string) => ` ${wordsOf(text).join(' ')} `;
  const isNamed = (variable: string) => wordsOf(variable).every((word) => publicWords.has(word));
  const credentials = Object.entries(env).flatMap(([variable, text = '']) =>
    credentialVariable.test(variable) && isNamed(variable) && wordsOf(text).length > 0 ? phraseOf(text) : [],
  );
  return (value, path) => {
    if (holdsStoreAddress(value)) return true;
    if (value === '' || vouchedFor.some((key) => `${path.join('.')}.`.startsWith(`${key}.`))) return false;
    if (credentialKey.test(path.at(-1) ?? '') || credentialText.test(value)) return true;
    if (credentials.some((credential) => phraseOf(value).includes(credential))) return true;
    return wordsOf(value).some((word) => !publicWords.has(word));
  };
}

/** Two maps that merge into the given one. A list cannot be merged, so one with any secret goes whole. */
export function splitSecrets(
  values: JsonObject,
  isSecret: SecretTest,
  path: readonly string[] = [],
): { clear?: JsonObject; secret?: JsonObject } {
  const parts: { clear?: JsonObject; secret?: JsonObject } = {};
  for (const [key, value = null] of Object.entries(values)) {
    const at = [...path, key];
    const own: { clear?: Json; secret?: Json } =
      isObject(value) && Object.keys(value).length > 0
        ? splitSecrets(value, isSecret, at)
        : { [holdsSecret(value, at, isSecret) ? 'secret' : 'clear']: value };
    for (const side of ['clear', 'secret'] as const) {
      const part = own[side];
      if (part === undefined) continue;
      const map = parts[side] ?? {};
      setKey(map, key, part);
      parts[side] = map;
    }
  }
  return parts;
}

function holdsSecret(value: Json | undefined, path: readonly string[], isSecret: SecretTest): boolean {
  if (Array.isArray(value)) return value.some((item) => holdsSecret(item, path, isSecret));
  if (!isObject(value))
    return (typeof value === 'string' || typeof value === 'number') && isSecret(String(value), path);
  // In a list of variables, the name beside a value is its key.
  const keyOf = (key: string) => (key === 'value' ? (stringAt(value, 'name') ?? key) : key);
  return Object.entries(value).some(([key, member]) => holdsSecret(member, [...path, keyOf(key)], isSecret));
}

/** The paths of a map's values, such as `auth.password`. */
export function pathsIn(values: JsonObject): string[] {
  return Object.entries(values).flatMap(([key, value]) =>
    isObject(value) ? pathsIn(value).map((rest) => `${key}.${rest}`) : key,
  );
}
