import { nearest, parseDuration, StrakeError } from '../base/index.ts';
import {
  type DeleteOptions,
  type DeployInput,
  type DeployPolicy,
  type FilterSpec,
  parseFilter,
  updateStrategies,
} from '../deploy/index.ts';

/** The engine's options that a spec decides. */
export interface DeploySettings {
  input: Omit<DeployInput, 'manifests'>;
  policy: DeployPolicy;
  /** `--diff-run`: nothing is to be written. */
  dryRun?: boolean;
}
export type DeleteSettings = Omit<DeleteOptions, 'app'>;

export type KappCommand = 'deploy' | 'delete' | 'inspect';

/** What raw options come to. Later ones win, and lists add up. */
export interface KappOptions {
  policy: DeployPolicy;
  labels?: Record<string, string>;
  dryRun?: boolean;
  filter: FilterSpec;
  into?: string;
  map: string[];
  /** `--apply-ignored`: also delete what the app's objects have made. */
  appliesIgnored?: boolean;
}

/** A value as kapp reads it. Each getter throws if the text is not of its kind. */
interface Value {
  readonly text: string;
  readonly on: boolean;
  readonly ms: number;
  readonly count: number;
  readonly list: string[];
}

type Effect = (options: KappOptions, value: Value) => void;

const set =
  (read: (value: Value, policy: DeployPolicy) => DeployPolicy): Effect =>
  (options, value) => {
    Object.assign(options.policy, read(value, options.policy));
  };

type FilterList = Exclude<keyof FilterSpec, 'age' | 'expression' | 'only' | 'except'>;
const filterBy =
  (field: FilterList): Effect =>
  ({ filter }, { list }) => {
    filter[field] = [...(filter[field] ?? []), ...list];
  };

/** They shape kapp's output or its polling, and cannot change the outcome here. */
const moot = (...names: string[]) => Object.fromEntries(names.map((name): [string, Effect] => [name, () => {}]));

const everywhere: Record<string, Effect> = {
  ...moot('column', 'debug', 'json', 'tty', 'kube-api-qps', 'kube-api-burst'),
  ...moot('dangerous-ignore-failing-api-services', 'dangerous-scope-to-fallback-allowed-namespaces'),
  filter: ({ filter }, { text }) => Object.assign(filter, { expression: text }),
  'filter-age': ({ filter }, { text }) => Object.assign(filter, { age: text }),
  'filter-kind': filterBy('kinds'),
  'filter-kind-name': filterBy('kindNames'),
  'filter-kind-ns': filterBy('kindNamespaces'),
  'filter-kind-ns-name': filterBy('kindNsNames'),
  'filter-name': filterBy('names'),
  'filter-ns': filterBy('namespaces'),
};

const changing: Record<string, Effect> = {
  ...everywhere,
  ...moot('diff-changes', 'diff-against-last-applied', 'diff-context', 'diff-line-numbers', 'diff-mask'),
  ...moot(
    'diff-summary',
    'diff-anchored',
    'apply-check-interval',
    'wait-check-interval',
    'wait-concurrency',
    'wait-ignored',
  ),
  'diff-run': (options, { on }) => Object.assign(options, { dryRun: on }),
  'apply-concurrency': set(({ count }) => ({ concurrency: Math.min(count, 32) })),
  'apply-default-update-strategy': set(({ text }) => ({ defaultUpdateStrategy: strategyOf(text) })),
  'apply-ignored': (options, { on }) => Object.assign(options, { appliesIgnored: on }),
  'apply-timeout': set(({ ms }) => ({ writeTimeoutMs: ms })),
  wait: set(({ on }) => ({ wait: on })),
  'wait-timeout': set(({ ms }) => ({ waitTimeoutMs: ms })),
  'exit-early-on-apply-error': set(({ on }, { keepGoingAfter }) => ({
    keepGoingAfter: { ...keepGoingAfter, write: !on },
  })),
  'exit-early-on-wait-error': set(({ on }, { keepGoingAfter }) => ({
    keepGoingAfter: { ...keepGoingAfter, wait: !on },
  })),
};

const effects: Record<KappCommand, Record<string, Effect>> = {
  delete: changing,
  inspect: { ...everywhere, ...moot('raw', 'status', 'tree') },
  deploy: {
    ...changing,
    ...moot(
      'existing-non-labeled-resources-check',
      'existing-non-labeled-resources-check-concurrency',
      'logs',
      'logs-all',
    ),
    'dangerous-allow-empty-list-of-resources': set(({ on }) => ({ allowEmpty: on })),
    'dangerous-override-ownership-of-existing-resources': set(({ on }) => ({
      ownership: on ? { existing: 'adopt', adoptFrom: 'any' } : undefined,
    })),
    'into-ns': (options, { text }) => Object.assign(options, { into: text }),
    'map-ns': ({ map }, { list }) => map.push(...list),
    'app-changes-max-to-keep': set(({ count }) => ({ revisionsToKeep: count })),
    labels: (options, { list }) => {
      options.labels = { ...options.labels, ...Object.fromEntries(list.map(pairOf)) };
    },
    patch: set(({ on }) => ({ prune: !on })),
  },
};

/** As kapp-controller runs kapp. */
const defaults = { waitTimeoutMs: 15 * 60_000, writeTimeoutMs: 5 * 60_000 };

/** Each filter is tried on each object. */
const mostCharacters = 32_768;

/** An option that kapp-controller does not list for the command is an error, as it is there. */
export function parseRawOptions(command: KappCommand, rawOptions: readonly string[] = []): KappOptions {
  const options: KappOptions = { policy: { ...defaults }, filter: {}, map: [] };
  const table = effects[command];
  if (rawOptions.join('').length > mostCharacters)
    throw problem(`the ${command} options may have up to ${mostCharacters} characters together`);
  for (const raw of rawOptions) {
    const [, name = '', text] = /^--([^=\s]+)(?:=(.*))?$/s.exec(raw) ?? [];
    try {
      if (!name) throw problem('must read --name=value');
      const effect = Object.hasOwn(table, name) ? table[name] : undefined;
      const meant = effect ? undefined : nearest(name, Object.keys(table));
      if (!effect) throw problem(`is not allowed${meant ? `; did you mean --${meant}?` : ''}`);
      effect(options, readValue(text));
    } catch (error) {
      if (!(error instanceof StrakeError)) throw error;
      throw problem(`the ${command} option ${JSON.stringify(raw)} ${error.message}`);
    }
  }
  if (parseFilter(options.filter)) options.policy.filter = options.filter;
  return options;
}

function readValue(given: string | undefined): Value {
  const checked = <Result>(result: Result | undefined, kind: string): Result => {
    if (result === undefined) throw problem(`takes ${kind}`);
    return result;
  };
  return {
    get text() {
      return checked(given, 'a value, after an =');
    },
    get on() {
      const text = given ?? 'true';
      return checked(/^(1|0|t|f|true|false)$/i.test(text) ? /^[1t]/i.test(text) : undefined, 'true or false');
    },
    get ms() {
      return checked(parseDuration(given ?? ''), 'a duration such as 90s or 5m');
    },
    get count() {
      return checked(/^\d+$/.test(given ?? '') ? Number(given) : undefined, 'a whole number');
    },
    get list() {
      return this.text.split(',');
    },
  };
}

function strategyOf(text: string): DeployPolicy['defaultUpdateStrategy'] {
  const strategy = updateStrategies.find((known) => known === text);
  if (strategy || !text) return strategy;
  throw problem(`takes one of ${updateStrategies.join(', ')}`);
}

export function pairOf(item: string): [string, string] {
  const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(item) ?? [];
  if (name) return [name, value];
  throw problem(`has "${item}" where name=value is expected`);
}

function problem(message: string): StrakeError {
  return new StrakeError(message, { code: 'invalid' });
}
