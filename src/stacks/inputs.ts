// From an app of the file to its desired state. What several apps or targets have in common is read once.
import { canonicalJson, decodeText, type Json, statUserFile } from '../base/index.ts';
import {
  type DesiredState,
  type InputOptions,
  type InputSource,
  isAddress,
  type LoadedChart,
  type LoadedManifests,
  loadChart,
  loadManifests,
  readValuesFiles,
  recordedOriginOf,
  yttAnnotationLine,
} from '../installs/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { parseDocuments } from '../manifest/index.ts';
import { Mask } from '../mask/index.ts';
import { pathOf, type ValuesFile } from '../render/index.ts';
import { Cache } from '../sources/index.ts';
import { refOf } from './clusters.ts';
import { holdsReference, type Scope, substitute } from './file/references.ts';
import { Place } from './file/shape.ts';
import type { AppSource, Output, Stack, StackApp, Target, ValuesEntry } from './file/stack.ts';
import { noSuchOutput } from './file/targets.ts';
import { checkLock } from './lock/lock.ts';
import { keyOf, type Lock, readLock } from './lock/lock-file.ts';
import { chartReferenceOf, locatedAt, type RemoteSource, remoteChart, remoteFiles } from './lock/sources.ts';
import type { StackOptions } from './options.ts';
import { allNeedsOf } from './schedule.ts';

/** An output that an app's values read. `name` is `APP.OUTPUT`. */
export interface Read {
  name: string;
  from: StackApp;
  output: Output;
}

export interface AppInputs {
  /** Knows the app's secrets. */
  mask: Mask;
  reads: Read[];
  /** Finds what is wrong with the app's sources, for an app that cannot be rendered yet. */
  check(): Promise<void>;
  /** `outputs` has a value for each of `reads`. A chart among an app's files asks `client` about the cluster. */
  desiredState(outputs: ReadonlyMap<string, Json>, client?: KubeClient): Promise<DesiredState>;
}

/** Values whose references are yet to be replaced, or a file that has none. */
type Template =
  ValuesFile | (Omit<ValuesFile, 'content'> & { documents: { value: Json; place: Place }[]; isFile: boolean });

interface Load {
  loaded: LoadedManifests;
  mask: Mask;
  /** It rests on what its cluster said, or on a revision that is stored there. */
  isForOneCluster: boolean;
}

type Options = InputOptions & Pick<StackOptions, 'policy'>;

export class Inputs {
  readonly #stack: Stack;
  readonly #options: Options;
  readonly #lock: Lock | undefined;
  readonly #pins = new Map<string, Promise<InputSource>>();
  readonly #charts = new Map<string, Promise<LoadedChart>>();
  readonly #files = new Map<string, Promise<{ file: ValuesFile; mask: Mask }>>();
  readonly #manifests = new Map<string, Promise<Load>>();

  /** Throws if there is a lock, and it does not pin all that `apps` ask for. */
  constructor(stack: Stack, apps: readonly StackApp[], options: Options) {
    this.#stack = stack;
    this.#options = { cache: new Cache(), ...options };
    this.#lock = readLock(stack);
    if (this.#lock) checkLock(stack, this.#lock, apps);
  }

  async of(target: Target, app: StackApp): Promise<AppInputs> {
    // One mask for all apps would be indexed anew for each, and would make each store the others' secrets.
    const mask = this.#newMask();
    const templates = await Promise.all(app.values.map((entry) => this.#templateOf(entry, app.source, mask)));
    const reads = new Map<string, Read>();
    valuesOf(templates, target, (name, output, place) => {
      reads.set(`${name}.${output}`, readOf(target, app, name, output, place));
      return '';
    });
    const { source } = app;
    return {
      mask,
      reads: [...reads.values()],
      check: () => this.#check(source).catch(locatedAt(source.place)),
      desiredState: (outputs, client) => {
        const values = valuesOf(templates, target, (name, output) => outputs.get(`${name}.${output}`) ?? null);
        return this.#desiredState(target, app, values, mask, client).catch(locatedAt(source.place));
      },
    };
  }

  #newMask(): Mask {
    const mask = new Mask();
    this.#options.mask.include(mask);
    return mask;
  }

  async #check(source: AppSource): Promise<void> {
    if (source.format === 'chart') await this.#chart(source);
    else for (const file of source.files) await (this.#pinOfFile(file, source.place) ?? statUserFile(file));
  }

  async #desiredState(
    target: Target,
    app: StackApp,
    values: ValuesFile[],
    mask: Mask,
    client: KubeClient | undefined,
  ): Promise<DesiredState> {
    const { name, namespace, source, needs, existing, waitTimeoutMs } = app;
    const given = this.#options.policy;
    const { adoptFrom } = given.ownership ?? {};
    const policy = {
      ...given,
      createNamespace: true,
      waitTimeoutMs: given.waitTimeoutMs ?? waitTimeoutMs,
      ownership: {
        existing: given.ownership?.existing ?? existing,
        adoptFrom: Array.isArray(adoptFrom)
          ? adoptFrom.map((one) => ({ ...one, namespace: one.namespace || namespace }))
          : adoptFrom,
      },
    };
    const stack = { name: this.#stack.name, target: target.name, needs };
    if (source.format === 'manifests') {
      const { manifests, emptyFiles, source: from, memo } = await this.#load(app, source.files, values, mask, client);
      return {
        format: 'manifests',
        app: refOf(app),
        input: { manifests, emptyFiles, source: from, memo, stack },
        policy,
      };
    }
    const patches = await Promise.all(source.patches.map((path) => this.#file(path, mask)));
    const { chart, source: from } = await this.#chart(source);
    return {
      format: 'chart',
      app: refOf(app),
      input: {
        release: { name, namespace },
        chart,
        values,
        set: source.set,
        patches,
        source: recordedOriginOf(from),
        stack,
      },
      policy: { ...policy, skipCRDs: given.skipCRDs ?? source.skipCrds },
    };
  }

  #file(path: string, into: Mask): Promise<ValuesFile> {
    const read = async () => {
      const mask = this.#newMask();
      const [file = { name: path, content: '' }] = await readValuesFiles([path], { ...this.#options, mask });
      return { file, mask };
    };
    return once(this.#files, path, read).then(({ file, mask }) => {
      into.include(mask);
      return file;
    });
  }

  async #templateOf(entry: ValuesEntry, { format }: AppSource, mask: Mask): Promise<Template> {
    const { place } = entry;
    if ('map' in entry) return { name: this.#stack.file, documents: [{ value: entry.map, place }], isFile: false };
    const { content, ...file } = await this.#file(entry.file, mask).catch(locatedAt(place));
    const text = decodeText(content, file.name);
    // ytt refuses annotations in data values. Parsing would drop them, and their values with them, without a word.
    if (!holdsReference(text) || (format === 'manifests' && yttAnnotationLine(text))) return { ...file, content };
    const documents = parseDocuments(text, file.name).map(({ value, origin }) => ({ value, place: new Place(origin) }));
    return { ...file, documents, isFile: true };
  }

  /** The lock's pin. Without a lock a source is asked once, so that all targets of a run get the same. */
  #pin({ wanted, resolve }: RemoteSource): Promise<InputSource> {
    const key = keyOf(wanted);
    return once(this.#pins, key, async () => this.#lock?.get(key)?.locked ?? resolve(this.#options));
  }

  #pinOfFile(file: string, place: Place): Promise<InputSource> | undefined {
    return isAddress(file) ? this.#pin(remoteFiles(file, place)) : undefined;
  }

  #chart({ chart, place }: AppSource & { format: 'chart' }): Promise<LoadedChart> {
    return once(this.#charts, canonicalJson(chart), async (): Promise<LoadedChart> => {
      if ('path' in chart) {
        statUserFile(chart.path);
        return loadChart({ reference: chart.path }, this.#options);
      }
      const pin = await this.#pin(remoteChart(chart, place));
      const load = () => loadChart({ ...chartReferenceOf(chart), pin }, this.#options).catch(locatedAt(place));
      if (!pin.digest) return load();
      // The digest is enough to tell that a release is unchanged, so the chart is fetched only for a render.
      let loading: Promise<LoadedChart> | undefined;
      const path = async () => {
        loading ??= load();
        return pathOf((await loading).chart);
      };
      return { chart: { digest: pin.digest, path }, source: pin };
    });
  }

  /** A render that did not ask its cluster serves every target, but for those whose own last revision is still current. */
  async #load(
    { name: appName, namespace, source }: StackApp,
    files: readonly string[],
    values: readonly ValuesFile[],
    into: Mask,
    client: KubeClient | undefined,
  ): Promise<LoadedManifests> {
    const load = async (earlier?: Load): Promise<Load> => {
      const pins = await Promise.all(files.map((file) => this.#pinOfFile(file, source.place)));
      const mask = this.#newMask().include(into, earlier?.mask);
      let askedCluster = false;
      const get = (...asked: [KubeClient, PropertyKey]) => {
        askedCluster = true;
        return Reflect.get(...asked);
      };
      const { allowEmpty } = this.#options.policy;
      const history = client && { client, app: refOf({ name: appName, namespace }), rendered: earlier?.loaded };
      const options = { ...this.#options, mask, appName, namespace, values, pins, allowEmpty, history };
      const loaded = await loadManifests(files, { ...options, client: client && new Proxy(client, { get }) });
      return { loaded, mask, isForOneCluster: askedCluster || Boolean(loaded.isRecalled) };
    };
    const key = canonicalJson([appName, namespace, files, values.map(({ content }) => content.toString())]);
    const isShared = this.#manifests.has(key);
    const first = await once(this.#manifests, key, load);
    const needsOwnLoad = isShared && (first.isForOneCluster || first.loaded.memo !== undefined);
    const { loaded, mask } = needsOwnLoad ? await load(first.isForOneCluster ? undefined : first) : first;
    into.include(mask);
    return loaded;
  }
}

function once<Value>(known: Map<string, Promise<Value>>, key: string, make: () => Promise<Value>): Promise<Value> {
  const making = known.get(key) ?? make();
  known.set(key, making);
  return making;
}

function valuesOf(templates: readonly Template[], target: Target, output: Scope['output']): ValuesFile[] {
  return templates.flatMap((template) => {
    if ('content' in template) return template;
    const { documents, isFile, ...file } = template;
    const scope = { target, vars: target.vars, output, keepsForeign: isFile };
    return documents.map(({ value, place }) => ({ ...file, content: JSON.stringify(substitute(value, scope, place)) }));
  });
}

/** The order of a run comes from the stack file alone, so a values file may read only from apps that go first. */
function readOf(target: Target, app: StackApp, name: string, output: string, place: Place): Read {
  const from = target.apps.find((other) => other.name === name);
  if (!from || !allNeedsOf(app, target.apps).has(name))
    throw place.error(`${app.name} reads an output of ${name}, and does not need it`, `add ${name} to its needs`);
  const found = from.outputs.get(output);
  if (!found) throw noSuchOutput(from, output, place);
  return { name: `${name}.${output}`, from, output: found };
}
