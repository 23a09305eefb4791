// Which texts of a secret input are worth hiding. docs/reference/security.md states the rule.
import { asText, decodeText, isObject, type Json, parseJson, StrakeError, stringAt, valueAt } from '../base/index.ts';
import { parseYaml } from '../manifest/index.ts';

export interface SecretValue {
  text: string;
  /** Its key says that it is a password, a token or the like. */
  isCredential: boolean;
}

const credentialWords = '(?:pass(?:word|wd|phrase|code)?|pwd?|secret|token|key|pin|credential|auth|salt)s?';
const credentialKey = new RegExp(`${credentialWords}$`, 'i');

export const isCredentialKey = (key: string) => credentialKey.test(key);

/** Settings that every cluster has, and words of Strake's own messages. None could serve as a secret. */
const commonWords = new Set(
  `true false null yes off none nil default enabled disabled required optional always never latest stable masked
  trace debug info notice warn warning error fatal critical verbose production staging development standard
  waiting running pending timeout unknown invalid exited config server replicas resources
  ready failed create update delete remove replace cluster namespace service secret container password localhost
  ifnotpresent onfailure clusterip nodeport loadbalancer readwriteonce readwritemany rollingupdate recreate`.split(
    /\s+/,
  ),
);

const wordOrNumber = /^(?:\p{L}+|-?[\d.]+[a-z]{0,2})$/iu;
const version = /^v?\d{1,4}(?:\.\d{1,4}){1,2}$/;

/** Hiding it would protect nothing, and would garble the messages that use the same word for something else. */
export function isOrdinary({ text, isCredential }: SecretValue): boolean {
  if (text.length < 3 || commonWords.has(text.toLowerCase()) || /^[\s[\]{},|>-]*$/.test(text)) return true;
  return !isCredential && (version.test(text) || (text.length < 6 && wordOrNumber.test(text)));
}

/** It does not turn up by chance, so it is hidden even in the middle of a word. */
export function isDistinctive({ text, isCredential }: SecretValue): boolean {
  return text.length >= (isCredential || !wordOrNumber.test(text) ? 6 : 12);
}

/** A value, and the parts of it that a program may quote by themselves. */
function valuesOfText(text: string, key: string): SecretValue[] {
  const whole = keyed(text.trim(), key);
  if (!whole.text.includes('\n')) return [whole, ...credentialsWithin(whole.text)];
  return [whole, ...whole.text.split('\n').flatMap((line) => valuesOfLine(line, key))];
}

/** Of a file of settings, the keys are no secret. Its values count as read, and as written, which an excerpt shows. */
export function valuesOfFile(content: Uint8Array | string, key: string): SecretValue[] {
  const text = unlessInvalid(() => decodeText(content, key));
  if (text === undefined) return valuesOfBytes(Buffer.from(content), key);
  const documents = unlessInvalid(() => parseYaml(text, key, { aliasGrowth: 10 }));
  const first = documents?.[0];
  // Messages have to name the server that a kubeconfig leads to.
  if (stringAt(first, 'kind') === 'Config' && valueAt(first, 'clusters'))
    return valuesOfJson(valueAt(first, 'users'), '').filter(
      ({ isCredential, text }) => isCredential || text.length > 40,
    );
  const structures = documents?.filter((document) => typeof document === 'object');
  const read = structures ? valuesOfJson(structures, key) : wordsAfterKeys(text);
  const written = text.split('\n').flatMap((line) => valuesOfLine(line, key));
  const isSettings = isObject(first) && !credentialKey.test(key);
  return [...read, ...written, ...(isSettings ? [] : [keyed(text.trim(), key)])];
}

/** What follows a key such as `password`, within quotes or to the end of the line. */
const assignedCredential = new RegExp(
  String.raw`${credentialWords}["']? ?[=:] ?(?:"((?:\\.|[^"\\\n]){1,256})"|'([^'\n]{1,256})'|([^\n]{1,256}))`,
  'gi',
);

/** With no parsing, for a large file: its credentials, and each word that is neither a key nor one of a language. */
export function* skimFile(bytes: Buffer, key: string): Generator<SecretValue> {
  const text = unlessInvalid(() => decodeText(bytes, key)) ?? bytes.toString('base64');
  for (const [, double, single, bare = ''] of text.matchAll(assignedCredential)) {
    const value = double === undefined ? (single ?? bare.trim()) : asText(parseJson(`"${double}"`) ?? double);
    yield { text: value, isCredential: true };
  }
  for (const word of text.match(/[^\s"',:=@[\]{}]{6,}(?:["']?:(?![\w/]))?/g) ?? [])
    if (!word.endsWith(':') && !/^[A-Z]?[a-z]{1,14}\.?$/.test(word)) yield { text: word, isCredential: false };
}

export function valuesOfJson(value: Json | undefined, key: string): SecretValue[] {
  if (value === undefined || value === null) return [];
  if (Array.isArray(value)) return value.flatMap((item) => valuesOfJson(item, key));
  if (!isObject(value)) return valuesOfText(String(value), key);
  // In a list of variables, the name beside a value is its key.
  const keyOf = (name: string) => (name === 'value' ? (stringAt(value, 'name') ?? key) : name);
  return Object.entries(value).flatMap(([name, member]) => valuesOfJson(member, keyOf(name)));
}

/** Another reader may get further in a file than ours did, and quote any word that could be a value. */
function wordsAfterKeys(text: string): SecretValue[] {
  const rests = text.split('\n').flatMap((line) => (line.includes(':') ? line.slice(line.indexOf(':')) : []));
  return rests.flatMap((rest) => rest.split(/[\s"',:[\]{}]+/)).map((word) => keyed(word, ''));
}

/** What is not text comes back in base64, or with its bad bytes replaced. */
function valuesOfBytes(bytes: Buffer, key: string): SecretValue[] {
  return [keyed(bytes.toString('base64'), key), ...(bytes.includes(0) ? [] : valuesOfFile(bytes.toString(), key))];
}

function valuesOfLine(line: string, outerKey: string): SecretValue[] {
  const [lead = '', key = outerKey] = /^[\s-]*(?:["']?(\w[\w./-]*)["']?:(?=\s|$))?/.exec(line) ?? [];
  const written = line.slice(lead.length).trim();
  const isOneString = /^(?:"[^"]*"|'[^']*'),?$/.test(written);
  const bare = isOneString ? [] : [written, written.replace(/\s#.*/, '').trim()];
  const texts = new Set([...bare, ...stringsWithin(written)]);
  return [...Array.from(texts, (text) => keyed(text, key)), ...credentialsWithin(written)];
}

/** A longer line is data, such as a certificate. */
const longestSetting = 4096;

/** The strings of any language, as written and as read, but for those that are keys. */
function stringsWithin(line: string): string[] {
  if (line.length > longestSetting) return [];
  return Array.from(line.matchAll(/(?:"((?:\\.|[^"\\])*)"?|'([^']*)'?)(:)?/g)).flatMap(([, double, single, colon]) => {
    const written = double ?? single ?? '';
    return colon ? [] : [written, asText(parseJson(`"${written}"`) ?? written)];
  });
}

/** The password in an address or a connection string, and any word that looks made by chance. */
function credentialsWithin(text: string): SecretValue[] {
  if (text.length > longestSetting) return [];
  const inAddresses = Array.from(text.matchAll(/:\/\/[^\s/:@]*:([^\s/]+)@/g), ([, password = '']) => password);
  const assigned = Array.from(text.matchAll(/(?<![\w.-])([\w.-]+)["']? ?[=:] ?["']?(?=([^\s"',;&}]{1,64}))/g))
    .filter(([, key = '']) => credentialKey.test(key))
    .map(([, , value = '']) => value);
  const random = text.split(/[^a-z\d]+/i).filter((word) => word.length >= 12 && /\d/.test(word) && /\D/.test(word));
  const decoded = inAddresses.map((password) => new URLSearchParams(`p=${password}`).get('p') ?? '');
  return [...inAddresses, ...decoded, ...assigned, ...random].map((part) => ({ text: part, isCredential: true }));
}

function keyed(text: string, key: string): SecretValue {
  return { text, isCredential: credentialKey.test(key) };
}

function unlessInvalid<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof StrakeError) return undefined;
    throw error;
  }
}
