import { StrakeError } from '../base/index.ts';
import { type AppRef, fieldManager } from '../deploy/index.ts';
import { alreadyExists, builtin, hasStatus, type KubeClient } from '../kube/index.ts';
import type { LiveObject } from '../manifest/index.ts';
import {
  checkReleaseName,
  decodeRecord,
  encodeRecord,
  type HelmRecord,
  type HelmStatus,
  packToFit,
  secretNameOf,
} from './helm-record.ts';
import type { ReleaseName } from './options.ts';

const keptByAnnotation = 'strake.dev/kept-by';
const eventsAnnotation = 'strake.dev/hooks-done';

/** What the metadata of a revision's Secret says. */
export interface HelmRevision {
  version: number;
  status: HelmStatus;
  /** The app that wrote it or has taken it over; none if it is Helm's own. */
  keptBy?: AppRef;
  /** The events whose hooks have all succeeded. */
  done: string[];
  /** Strake wrote it last. */
  signed: boolean;
  /** By its writer's clock; 0 if it does not say. */
  writtenAt: number;
}

/** The annotations that Strake puts on a revision's Secret. One that is left out keeps its value. */
type Notes = Partial<Pick<HelmRevision, 'keptBy' | 'done'>>;

/** Helm's records of one release, as they were read and as this run has changed them since. */
export class HelmHistory {
  readonly release: ReleaseName;
  readonly #client: KubeClient;
  readonly #secrets: Map<number, LiveObject>;
  readonly #records = new Map<number, HelmRecord>();

  static async read(client: KubeClient, release: ReleaseName, signal?: AbortSignal): Promise<HelmHistory> {
    const { name, namespace } = release;
    checkReleaseName(name);
    const options = { namespace, labels: { owner: 'helm', name }, metadataOnly: true, signal };
    const secrets = await client.list(builtin.secret, options).catch((cause) => {
      if (!hasStatus(cause, 403)) throw cause;
      throw new StrakeError(`this identity may not list Secrets in ${namespace}, where Helm keeps its releases`, {
        code: 'forbidden',
        waysOn: [`have get, list, create, update and delete on secrets granted in ${namespace}`],
        cause,
      });
    });
    return new HelmHistory(client, release, secrets);
  }

  private constructor(client: KubeClient, release: ReleaseName, secrets: readonly LiveObject[]) {
    this.release = release;
    this.#client = client;
    const numbered = secrets.map((secret) => [Number(secret.metadata.labels?.version), secret] as const);
    this.#secrets = new Map(
      numbered.filter(([version, { metadata }]) => metadata.name === secretNameOf(release, version).name),
    );
  }

  /** Oldest first. */
  get revisions(): HelmRevision[] {
    return [...this.#secrets].map(revisionOf).sort((a, b) => a.version - b.version);
  }

  /** The revisions of the present install: those after the last `helm uninstall --keep-history`. */
  get living(): HelmRevision[] {
    const { revisions } = this;
    return revisions.slice(revisions.findLastIndex(({ status }) => status === 'uninstalled') + 1);
  }

  /** The last revision that was rolled out in full, and the attempts since: any of their objects may be live. */
  get inEffect(): HelmRevision[] {
    const { living } = this;
    return living.slice(Math.max(0, living.findLastIndex(wasDeployed)));
  }

  /** The other revisions whose status is deployed or pending. A release in good order has none. */
  activeBesides(version: number): HelmRevision[] {
    return this.revisions.filter((one) => one.version !== version && /^(deployed|pending-)/.test(one.status));
  }

  /** Undefined if it has been deleted since. */
  async load(version: number, signal?: AbortSignal): Promise<HelmRecord | undefined> {
    if (!this.#records.has(version)) {
      const secret = await this.#client.get(builtin.secret, secretNameOf(this.release, version), { signal });
      if (!secret) return undefined;
      const record = decodeRecord(secret);
      // A record that was copied from another namespace was rendered for the original, on which its hooks would act.
      const isCopy = record.namespace && record.namespace !== this.release.namespace;
      this.#records.set(version, {
        ...record,
        ...(isCopy && { hooks: [], madeFrom: undefined }),
        ...this.release,
        version,
      });
    }
    return this.#records.get(version);
  }

  async save(record: HelmRecord, notes: Notes, signal: AbortSignal): Promise<void> {
    if (await this.update(record, notes, signal)) return;
    try {
      await this.#write('create', record, notes, signal);
    } catch (error) {
      if (!alreadyExists(error)) throw error;
      const present = await this.#client.get(builtin.secret, secretNameOf(record, record.version), { signal });
      const keeper = present?.metadata.annotations?.[keptByAnnotation];
      // Our own create has succeeded, and its reply was lost.
      if (keeper === annotationsOf(notes)[keptByAnnotation]) return this.#write('replace', record, notes, signal);
      throw new StrakeError(
        `another program is writing revision ${record.version} of the Helm release ${record.name}`,
        {
          code: 'conflict',
          waysOn: [{ kind: 'retry', goal: 'let it finish' }],
        },
      );
    }
  }

  /** Saves a revision only if it is there, and says whether it was. */
  async update(record: HelmRecord, notes: Notes, signal: AbortSignal): Promise<boolean> {
    try {
      if (this.#secrets.has(record.version)) await this.#write('replace', record, notes, signal);
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
      this.#secrets.delete(record.version);
    }
    return this.#secrets.has(record.version);
  }

  async amend(version: number, info: HelmRecord['info'], notes: Notes, signal: AbortSignal): Promise<void> {
    const record = await this.load(version, signal);
    if (record) await this.update({ ...record, info: { ...record.info, ...info } }, notes, signal);
  }

  async #write(verb: 'create' | 'replace', record: HelmRecord, notes: Notes, signal: AbortSignal): Promise<void> {
    const client = this.#client;
    const { version } = record;
    const fitted = await packToFit(record);
    const secret = encodeRecord(fitted, annotationsOf(notes), client.serverTime(), this.#secrets.get(version));
    this.#secrets.set(
      version,
      await client[verb](builtin.secret, secret, { fieldManager, metadataOnly: true, signal }),
    );
    this.#records.set(version, fitted.record);
  }

  async remove(version: number, signal: AbortSignal): Promise<void> {
    await this.#client.delete(builtin.secret, secretNameOf(this.release, version), { signal });
    this.#secrets.delete(version);
  }
}

export function wasDeployed({ status }: HelmRevision): boolean {
  return status === 'deployed' || status === 'superseded' || status === 'uninstalling';
}

/** Whether Strake wrote the Secret of a revision last: Helm's writes leave no annotation on it. */
export function isSignedRecord({ metadata: { annotations = {} } }: LiveObject): boolean {
  return keptByAnnotation in annotations || eventsAnnotation in annotations;
}

export function revisionOf([version, secret]: [number, LiveObject]): HelmRevision {
  const { metadata } = secret;
  const { modifiedAt, createdAt } = metadata.labels ?? {};
  const { [keptByAnnotation]: keeper = '', [eventsAnnotation]: events = '' } = metadata.annotations ?? {};
  const [kind, namespace, name] = keeper.split('/');
  return {
    version,
    status: (metadata.labels?.status ?? 'unknown') as HelmStatus,
    keptBy: (kind === 'cli' || kind === 'release') && namespace && name ? { kind, namespace, name } : undefined,
    done: events.split(',').filter(Boolean),
    signed: isSignedRecord(secret),
    writtenAt: Number(modifiedAt ?? createdAt) * 1000 || 0,
  };
}

function annotationsOf({ keptBy, done }: Notes): Record<string, string> {
  return {
    ...(keptBy && { [keptByAnnotation]: `${keptBy.kind}/${keptBy.namespace}/${keptBy.name}` }),
    ...(done && { [eventsAnnotation]: done.join(',') }),
  };
}
