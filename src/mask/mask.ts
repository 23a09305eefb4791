import { asText, isObject, type Json, objectAt, uniqueBy } from '../base/index.ts';
import { type Finder, finderOf, findThroughEscapes } from './encodings.ts';
import { type SecretFile, SecretFiles } from './files.ts';
import { Matcher, merged, type Span } from './matcher.ts';
import { isOrdinary, type SecretValue, valuesOfJson } from './secret-values.ts';

type Input = SecretValue | SecretFile;

/** What stands in a secret's place. */
export const maskedText = '(masked)';

/** The fields of events, errors, statuses and log lines that hold free text. All others are names, codes and numbers. */
const textFields = new Set(
  `message serverMessage details waysOn goal cause reason symptom summary description log lines stack stdout stderr error
  usefulErrorMessage friendlyDescription releaseDescription warnings conflicts gaps`.split(/\s+/),
);

/**
 * The secrets of one run. Each input is added where it is read, and whatever the run says passes `text`, `fields` or
 * `error` on its way out. Adding only takes note: nothing is parsed or indexed until there is a text to mask.
 */
export class Mask {
  /** Those that have not been read yet. */
  readonly #inputs: (() => Input[])[] = [];
  #read: { values: SecretValue[]; files: SecretFiles } | undefined;
  readonly #names = new Set<string>();
  /** This mask and those that it includes. */
  readonly #parts = new Set<Mask>([this]);
  readonly #loaders: (() => Promise<boolean>)[] = [];
  #secretFinder: Finder | undefined;
  #nameMatcher: Matcher | undefined;

  /** A value, or all the values in a map or a list. Under a key such as `password`, short words count too. */
  add(value: Json | undefined, key = ''): void {
    this.#note(() => valuesOfJson(value, key));
  }

  /** A password or a token. */
  addCredential(value: string | undefined): void {
    if (value) this.add(value, 'password');
  }

  /** A file of values, a template, or what a Secret has under one key. */
  addFile(content: Uint8Array | string, key = ''): void {
    this.#note(() => [{ content, key }]);
  }

  /** A Secret, as a manifest or as the server gives it. */
  addSecret(secret: Json | undefined): void {
    const [data, stringData] = [objectAt(secret, 'data') ?? {}, objectAt(secret, 'stringData') ?? {}];
    this.#note(() => [
      ...Object.entries(data).map(([key, encoded]) => ({ content: asText(encoded), key, isBase64: true })),
      ...Object.entries(stringData).map(([key, text]) => ({ content: asText(text), key })),
    ]);
  }

  /** For secrets that cost a request to learn. `complete` calls `load`, which adds them, until that has succeeded. */
  addLater(load: () => Promise<void>): void {
    let loading: Promise<boolean> | undefined;
    const forget = () => {
      loading = undefined;
      return false;
    };
    this.#loaders.push(() => {
      loading ??= load().then(() => true, forget);
      return loading;
    });
  }

  /**
   * Await it before masking what may quote an earlier revision. It never rejects, since what has to be said is said
   * anyway, but gives false if some secrets could not be learnt.
   */
  async complete(): Promise<boolean> {
    return (await Promise.all(this.#loaders.map((load) => load()))).every(Boolean);
  }

  /** The name of an object is public, so it stays readable even where a secret value is a part of it. */
  allowName(name: string | undefined): void {
    if (!name || this.#names.has(name)) return;
    this.#names.add(name);
    this.#nameMatcher = undefined;
  }

  /** Hides all that other masks do, such as that of the run whose render is used again. */
  include(...others: (Mask | undefined)[]): this {
    for (const part of others.flatMap((other) => (other ? [...other.#parts] : []))) this.#parts.add(part);
    return this;
  }

  /** Nothing has been added, and nothing waits to be. */
  get isUnused(): boolean {
    return this.isEmpty && this.#loaders.length === 0;
  }

  get isEmpty(): boolean {
    for (const part of this.#parts) if (part.#hasSecrets) return false;
    return true;
  }

  readonly text = (text: string): string => {
    let [result, from] = ['', 0];
    for (const [start, end] of this.#spansIn(text))
      [result, from] = [result + text.slice(from, start) + maskedText, end];
    return result + text.slice(from);
  };

  /** The parts of a text that `text` would hide. */
  secretsIn(text: string): string[] {
    return this.#spansIn(text).map(([start, end]) => text.slice(start, end));
  }

  /** The secret values, or the pieces of long ones, that the texts hold in any form. */
  matchesIn(texts: readonly string[]): Set<string> {
    const matches = new Set<string>();
    const collect = (plain: string) => {
      for (const [start, end] of this.#find(plain)) matches.add(plain.slice(start, end));
      return [];
    };
    for (const text of texts) findThroughEscapes(text, collect);
    return matches;
  }

  /** An event, a status or a report with its free text masked. What holds no secret is the very same object. */
  fields<Value>(value: Value): Value {
    return this.isEmpty ? value : (this.#masked(value, false) as Value);
  }

  /** An error of the same class, without any secret, and without its cause, which may hold one. */
  error(error: unknown): unknown {
    if (!(error instanceof Error) || this.isEmpty) return error;
    const said = { ...error, message: error.message };
    const masked = this.fields(said);
    if (masked === said && error.cause === undefined) return error;
    const stack = error.stack?.replace(error.message, () => masked.message);
    return Object.setPrototypeOf(
      Object.assign(new Error(masked.message), masked, { stack }),
      Object.getPrototypeOf(error),
    );
  }

  get #hasSecrets(): boolean {
    return this.#inputs.length > 0 || this.#read !== undefined;
  }

  #note(input: () => Input[]): void {
    this.#inputs.push(input);
    this.#secretFinder = undefined;
  }

  #masked(value: unknown, isText: boolean): unknown {
    if (typeof value === 'string') return isText ? this.text(value) : value;
    if (Array.isArray(value)) {
      const items = value.map((item) => this.#masked(item, isText));
      return items.some((item, index) => item !== value[index]) ? items : value;
    }
    if (!isObject(value)) return value;
    const entries = Object.entries(value).map(([key, one]) => [key, this.#masked(one, textFields.has(key))] as const);
    return entries.some(([key, one]) => one !== value[key]) ? Object.fromEntries(entries) : value;
  }

  #find(text: string): Span[] {
    return [...this.#parts].flatMap((part) => (part.#hasSecrets ? part.#findSecrets(text) : []));
  }

  #spansIn(text: string): Span[] {
    const found = this.isEmpty ? [] : findThroughEscapes(text, (plain) => this.#find(plain));
    if (found.length === 0) return [];
    const names = merged([...this.#parts].flatMap((part) => part.#publicNames.find(text)));
    let next = 0;
    return merged(found).filter(([start, end]) => {
      while ((names[next]?.[1] ?? end) < end) next++;
      return start < (names[next]?.[0] ?? end);
    });
  }

  get #findSecrets(): Finder {
    if (this.#secretFinder) return this.#secretFinder;
    const inputs = this.#inputs.flatMap((input) => input());
    const { values: earlier = [], files = new SecretFiles() } = this.#read ?? {};
    const given = [...earlier, ...inputs.filter((input) => 'text' in input)];
    const inFiles = files.add(inputs.filter((input) => 'content' in input));
    this.#read = { values: given, files };
    this.#inputs.length = 0;
    const values = [...given, ...inFiles].filter((value) => !isOrdinary(value));
    const distinct = uniqueBy(values, ({ text, isCredential }) => `${isCredential} ${text}`);
    this.#secretFinder = finderOf(distinct, files.bulk);
    return this.#secretFinder;
  }

  get #publicNames(): Matcher {
    this.#nameMatcher ??= new Matcher(Array.from(this.#names, (text) => ({ text, insideWords: false })));
    return this.#nameMatcher;
  }
}
