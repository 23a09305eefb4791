import { type AppRecord, appLabel, type Entry, isPresumedDone, LiveFacts, stampedBy } from '../../deploy/index.ts';
import { assess, declaredChecks, defaultHealthRules, type HealthRules, needsAssessing } from '../../health/index.ts';
import { apiVersionOf, builtin, type ResourceType } from '../../kube/index.ts';
import { identityOf, type Key, keyOf, type LiveObject, parseKey } from '../../manifest/index.ts';
import { Mirror, type Scope, type Viewer } from './mirror.ts';

/** Past this many, an install's objects count as not watched. */
const mostWatches = 200;

/** What the watches tell of one install's objects. */
export interface Signs {
  /** The first object that is missing, or is not ready by the rule of its kind: `Service web`. */
  ailing?: string;
  /**
   * Changes whenever the install's health may have. It is empty if nothing ails and no rule of the install's own applies.
   * It is not masked, so it is only compared and never shown.
   */
  fingerprint: string;
  /** No object is of a kind that the user may not list, or that the cluster does not serve. */
  isComplete: boolean;
}

/** One object, as a watch has it. */
interface Sighting {
  key: Key;
  appId?: string;
  resourceVersion?: string;
  hasChecks: boolean;
  /** Why it is not ready. */
  symptom?: string;
}

/** An object that a record names, and the watch that would have it. */
interface Expected {
  entry: Entry;
  kind: string;
  namespace: string;
  name: string;
  mirror: Mirror<Sighting> | undefined;
}

/** The objects of a list's installs. There is one watch for each kind that they have, however many installs there are. */
export class ObjectWatch {
  readonly #viewer: Viewer;
  readonly #scope: Scope;
  readonly #rules: HealthRules;
  readonly #mirrors = new Map<string, Mirror<Sighting>>();
  readonly #expected = new WeakMap<AppRecord, Expected[]>();
  /** Objects that an install's own wait rules may apply to, so that any change to them counts. */
  readonly #ruled = new Set<Key>();

  constructor(viewer: Viewer, scope: Scope) {
    this.#viewer = viewer;
    this.#scope = scope;
    this.#rules = { ...defaultHealthRules, cluster: new LiveFacts(viewer.client) };
  }

  /** Undefined until the watches that this record needs have had their first answer. */
  signsOf(record: AppRecord): Signs | undefined {
    const { head } = record;
    const expected = this.#expected.get(record) ?? this.#expect(record);
    if (expected.some(({ mirror }) => mirror && !mirror.isSettled)) return undefined;
    const signs: Signs = { fingerprint: '', isComplete: true };
    for (const { entry, kind, namespace, name, mirror } of expected) {
      if (!mirror?.covers(namespace)) {
        // Many may read everything but Secrets, which have no health of their own.
        if (kind !== 'Secret') signs.isComplete = false;
        continue;
      }
      const seen = mirror.get(entry.key);
      if (!seen && (entry.hook || isPresumedDone(entry, head))) continue;
      const isThere = seen && (entry.tenure === 'shared' || seen.appId === head.id);
      const symptom = isThere ? seen.symptom : 'missing';
      if (symptom) signs.ailing ??= `${kind} ${name}`;
      const version = seen && this.#isRuled(seen) && seen.resourceVersion;
      if (symptom || version) signs.fingerprint += `${entry.key} ${symptom} ${version}\n`;
    }
    return signs;
  }

  #isRuled({ key, hasChecks }: Sighting): boolean {
    return hasChecks || this.#ruled.has(key);
  }

  #expect(record: AppRecord): Expected[] {
    const { head, entries, config } = record;
    if (config.some(({ waitRules }) => waitRules)) for (const key of entries.keys()) this.#ruled.add(key);
    const expected = [...entries.values()].map((entry) => {
      const { group, kind, namespace, name } = parseKey(entry.key);
      const { version, plural, tenure } = entry;
      const type = { group, kind, version, plural, namespaced: namespace !== '', verbs: ['list', 'watch'] };
      // A record that was made up from Helm's has no id.
      const owner = head.id === '' ? 'helm' : tenure === 'shared' ? 'anyone' : 'strake';
      return { entry, kind, namespace, name, mirror: this.#mirrorOf(type, namespace, owner) };
    });
    this.#expected.set(record, expected);
    return expected;
  }

  #mirrorOf(type: ResourceType, namespace: string, owner: keyof typeof labelsOf): Mirror<Sighting> | undefined {
    // The installs of one namespace may have objects in others.
    const scope = this.#scope.namespace ? { namespace } : this.#scope;
    const id = [apiVersionOf(type), type.kind, scope.namespace, owner].join(' ');
    const known = this.#mirrors.get(id);
    if (known || this.#mirrors.size >= mostWatches) return known;
    const metadataOnly = !needsBody(type);
    const mirror = new Mirror<Sighting>(this.#viewer, type, {
      ...{ ...scope, metadataOnly },
      labels: labelsOf[owner],
      keyOf: (object) => keyOf(identityOf(object)),
      project: (object) => this.#sightingOf(object, metadataOnly),
      isSame: (one, other) => one.appId === other.appId && one.symptom === other.symptom && !this.#isRuled(other),
    });
    this.#mirrors.set(id, mirror);
    return mirror;
  }

  async #sightingOf(object: LiveObject, metadataOnly: boolean): Promise<Sighting> {
    const { resourceVersion, deletionTimestamp } = object.metadata;
    const verdict = metadataOnly && !deletionTimestamp ? undefined : await assess(object, this.#rules);
    return {
      key: keyOf(identityOf(object)),
      appId: stampedBy(object)?.id,
      resourceVersion,
      hasChecks: declaredChecks(object).length > 0,
      symptom: verdict?.state === 'waiting' || verdict?.state === 'failed' ? verdict.cause : undefined,
    };
  }
}

const labelsOf = {
  strake: { [appLabel]: true },
  helm: { 'app.kubernetes.io/managed-by': 'Helm' },
  anyone: undefined,
} as const;

/** CRDs are too large to be watched whole, and stay established once they are. */
function needsBody(type: ResourceType): boolean {
  const bare = { apiVersion: apiVersionOf(type), kind: type.kind, metadata: {} };
  return type.kind !== builtin.customResourceDefinition.kind && needsAssessing(bare, defaultHealthRules);
}
