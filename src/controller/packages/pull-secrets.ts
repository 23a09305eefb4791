import { annotations, carvel, keyedData, type PackageRepository } from '../../api/index.ts';
import { canonicalJson, type JsonObject, objectAt, StrakeError, stringAt } from '../../base/index.ts';
import {
  listsNamespace,
  loginNameOf,
  pullSecret,
  repositoryServerOf,
  secretNameOf,
  sourceOf,
  withPlaceholders,
} from '../../installs/index.ts';
import { alreadyExists, builtin } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import { parseDockerConfig, serverOf } from '../../sources/index.ts';
import {
  controllerName,
  type Informer,
  ownerReferenceTo,
  type ReconcileRun,
  type Runtime,
  type Served,
} from '../runtime/index.ts';

/** On a placeholder that holds exported credentials. One without it may be another program's to fill. */
const filledAnnotation = 'strake.dev/filled';

/** secretgen-controller's mark on a placeholder that it fills. */
const secretgenAnnotation = 'secretgen.carvel.dev/status';

const isPlaceholder = ({ metadata }: Served) => metadata.annotations?.[annotations.pullSecretPlaceholder] !== undefined;

/** The Secret that the dashboard made for a repository in a registry, if the repository names that. */
function typedLoginOf(repository: PackageRepository | undefined): string | undefined {
  if (!repository || !['image', 'imgpkgBundle'].includes(sourceOf(repository).type)) return undefined;
  const name = loginNameOf('carvel', repository.metadata.name);
  return secretNameOf(repository) === name ? name : undefined;
}

/**
 * Keeps placeholder Secrets filled with the registry credentials that are exported to their namespace, and with the logins
 * that were typed in for its repositories: a private repository's packages mostly lie in the same registry.
 */
export class PullSecrets {
  readonly #runtime: Runtime;
  readonly #secrets: Informer;
  readonly #repositories: Informer<PackageRepository>;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    const { store, enqueue } = runtime.register<LiveObject>(
      { type: builtin.secret, reconcile: (secret, run) => this.#refill(secret, run) },
      { metadataOnly: true, fieldSelector: `type=${pullSecret.type}` },
    );
    this.#secrets = store;
    store.onChange((after, before) => {
      if (this.#audienceOf(after) === this.#audienceOf(before)) return;
      for (const placeholder of store.list().filter(isPlaceholder)) enqueue(placeholder.metadata, 'export');
    });
    this.#repositories = runtime.informer<PackageRepository>(carvel.packageRepository);
    this.#repositories.onChange((after, before) => {
      if (after?.metadata.generation === before?.metadata.generation) return;
      if (!typedLoginOf(after) && !typedLoginOf(before)) return;
      const { namespace } = (after ?? before)?.metadata ?? {};
      const reached = store.list(namespace === runtime.globalNamespace ? undefined : namespace);
      for (const placeholder of reached.filter(isPlaceholder)) enqueue(placeholder.metadata, 'repository');
    });
  }

  /** The fetch steps, with a placeholder for each image or bundle that names no Secret. Missing ones are made. */
  async provide(owner: Served, steps: readonly JsonObject[], run: ReconcileRun): Promise<JsonObject[]> {
    const provided = withPlaceholders(owner.metadata.name, steps);
    for (const name of provided.names) await this.#ensure(owner, name, run);
    return provided.steps;
  }

  /** Calls back with the owner of a placeholder that has been deleted. */
  onLoss(kind: string, listener: (owner: { namespace?: string; name: string }) => void): void {
    this.#secrets.onChange((after, before) => {
      const owner = before?.metadata.ownerReferences?.find((reference) => reference.kind === kind);
      if (!after && owner) listener({ namespace: before?.metadata.namespace, name: owner.name });
    });
  }

  /** It is made full, so that the first fetch does not fail for want of credentials. */
  async #ensure(owner: Served, name: string, run: ReconcileRun): Promise<void> {
    const { namespace = '' } = owner.metadata;
    const { client } = this.#runtime;
    const { signal } = run;
    // Not by `run.read`, for which the Secret's own creation would be a change that cancels the run.
    if (this.#secrets.get({ namespace, name })) return;
    const { data, mark } = await this.#contentFor(namespace, run);
    const metadata = {
      namespace,
      name,
      annotations: { [annotations.pullSecretPlaceholder]: '', ...(mark && { [filledAnnotation]: mark }) },
      ownerReferences: [ownerReferenceTo(owner)],
    };
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata, type: pullSecret.type, data };
    await client.create(builtin.secret, secret, { fieldManager: controllerName, signal }).catch((error) => {
      if (!alreadyExists(error)) throw error;
    });
  }

  async #refill(known: LiveObject, run: ReconcileRun): Promise<undefined> {
    if (!isPlaceholder(known) || this.#audienceOf(known) !== undefined) return;
    const { data, mark } = await this.#contentFor(known.metadata.namespace ?? '', run, known);
    if (!mark && known.metadata.annotations?.[filledAnnotation] === undefined) return;
    const secret = await run.read(builtin.secret, known.metadata);
    if (!secret || !isPlaceholder(secret) || stringAt(secret, 'data', pullSecret.key) === data[pullSecret.key]) return;
    const { resourceVersion } = secret.metadata;
    const body = { metadata: { resourceVersion, annotations: { [filledAnnotation]: mark ?? null } }, data };
    const options = { fieldManager: controllerName, signal: run.signal };
    await this.#runtime.client.patch(builtin.secret, secret.metadata, { format: 'merge', body }, options);
  }

  /** For one registry an export wins over a repository's login, and of two exports the one whose name sorts last. */
  async #contentFor(namespace: string, run: ReconcileRun, placeholder?: Served) {
    const names = this.#secrets
      .list(this.#runtime.namespace)
      .filter((secret) => listsNamespace(this.#audienceOf(secret), namespace))
      .map(({ metadata }) => metadata.name);
    // Two controllers would write over each other without end.
    const isSecretgens = placeholder?.metadata.annotations?.[secretgenAnnotation] !== undefined;
    let auths = isSecretgens ? {} : await this.#repositoryLoginsFor(namespace, run);
    for (const name of names.sort()) auths = { ...auths, ...(await this.#loginsIn(name, run)) };
    return {
      data: { [pullSecret.key]: Buffer.from(canonicalJson({ auths })).toString('base64') },
      mark: Object.keys(auths).length > 0 ? 'true' : undefined,
    };
  }

  /** Each for its repository's registry alone. That of a global repository must be shared with the namespace. */
  async #repositoryLoginsFor(namespace: string, run: ReconcileRun): Promise<JsonObject> {
    const auths: JsonObject = {};
    for (const home of new Set([this.#runtime.globalNamespace, namespace])) {
      const byName = this.#repositories.list(home).toSorted((a, b) => a.metadata.name.localeCompare(b.metadata.name));
      for (const repository of byName) {
        const name = typedLoginOf(repository);
        const secret = name ? await run.read(builtin.secret, { namespace: home, name }) : undefined;
        if (!secret) continue;
        const isShared =
          home === namespace || listsNamespace(secret.metadata.annotations?.[annotations.exportTo], namespace);
        const [registry, { data, servers = [] }] = [repositoryServerOf(repository), keyedData(secret)];
        if (!isShared || !servers.map(serverOf).includes(registry)) continue;
        const [username, password, token] = ['username', 'password', 'token'].map(
          (key) => data[key] && Buffer.from(data[key]).toString(),
        );
        if (password || token) auths[registry] = { username, password, registrytoken: token };
      }
    }
    return auths;
  }

  async #loginsIn(name: string, run: ReconcileRun): Promise<JsonObject | undefined> {
    const secret = await run.read(builtin.secret, { namespace: this.#runtime.namespace, name });
    const text = Buffer.from(stringAt(secret, 'data', pullSecret.key) ?? '', 'base64').toString();
    try {
      return objectAt(parseDockerConfig(text, `the exported Secret ${name}`), 'auths');
    } catch (error) {
      if (!(error instanceof StrakeError)) throw error;
      run.log.warn(error.message);
      return undefined;
    }
  }

  /** Only the cluster's manager can write in the controller's namespace, so only Secrets there can be exported. */
  #audienceOf(secret: Served | undefined): string | undefined {
    const isHome = secret?.metadata.namespace === this.#runtime.namespace;
    return isHome ? secret?.metadata.annotations?.[annotations.exportTo] : undefined;
  }
}
