import {
  type AppRef,
  type DeployInput,
  type DeployPolicy,
  deleteApp,
  deployApp,
  diffApp,
  type Revision as EngineRevision,
  type ExistingPolicy,
  localEvaluators,
  type ObjectDiff,
  observeApp,
  type RunCallbacks,
  type RunResult,
  readApp,
  reportHealth,
  type Standing,
} from '../deploy/index.ts';
import { deleteInstall, findInstall, noSuchInstall, rollBackInstall } from '../installs/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { type Key, type Manifest, parseManifests, type Resource } from '../manifest/index.ts';
import { Mask } from '../mask/index.ts';
import { kappEvaluators } from '../ytt/index.ts';
import { decryptManifests, maskOfDecrypted } from './decrypt.ts';

export type RunOptions = Pick<RunCallbacks, 'signal' | 'onEvent' | 'approve'> &
  Pick<DeployPolicy, 'wait' | 'waitTimeoutMs'>;

export interface DeployOptions
  extends RunOptions,
    Pick<DeployPolicy, 'prune' | 'allowDataLoss' | 'allowEmpty'>,
    Pick<DeployInput, 'description'> {
  /** What to do with an object that exists and is not the app's. `share-namespaces` by default. */
  existing?: ExistingPolicy;
}

export type Revision = Pick<EngineRevision, 'number' | 'status' | 'startedAt' | 'description'>;

export interface ObjectHealth {
  key: Key;
  state: Standing['state'];
  /** Why it is not ready, followed down to the container. */
  cause?: string;
  /** Since when, the last event, the last log lines. */
  details?: string[];
}

/** A failure that the caller can act on rejects with a `StrakeError`. */
export interface App {
  readonly name: string;
  readonly namespace: string;
  /** Installs or upgrades, prunes what is no longer named, and resolves when all is healthy. */
  deploy(resources: readonly (Manifest | Resource)[], options?: DeployOptions): Promise<RunResult>;
  /** What `deploy` would change, field by field, with Secrets' values masked. Writes nothing. */
  diff(resources: readonly (Manifest | Resource)[], options?: DeployOptions): Promise<ObjectDiff[]>;
  /** Deploys a revision again: by default the last that succeeded before the present one. */
  rollback(
    options?: RunOptions & Pick<DeployOptions, 'existing' | 'allowDataLoss'> & { to?: number },
  ): Promise<RunResult>;
  /** Deletes what is the app's own, and nothing else. */
  delete(options?: RunOptions): Promise<RunResult>;
  health(options?: { signal?: AbortSignal }): Promise<ObjectHealth[]>;
  /** Oldest first. */
  history(options?: { signal?: AbortSignal }): Promise<Revision[]>;
}

const evaluators = localEvaluators(kappEvaluators());

export function appOn(client: KubeClient, app: AppRef): App {
  const forEngine = ({
    signal,
    onEvent,
    approve,
    wait,
    waitTimeoutMs,
    prune,
    allowDataLoss,
    allowEmpty,
    existing,
  }: DeployOptions) => ({
    app,
    policy: { wait, waitTimeoutMs, prune, allowDataLoss, allowEmpty, ownership: { existing } },
    signal,
    onEvent,
    approve,
    mask: maskOfDecrypted(),
    evaluators,
  });
  const find = (signal = new AbortController().signal) => findInstall({ client, signal }, { ...app, kind: 'cli' });

  return {
    name: app.name,
    namespace: app.namespace,
    async deploy(resources, options = {}) {
      const manifests = await decryptManifests(resources.flatMap(asManifests), options.signal);
      return deployApp(client, { ...forEngine(options), input: { manifests, description: options.description } });
    },
    async diff(resources, options = {}) {
      const manifests = await decryptManifests(resources.flatMap(asManifests), options.signal);
      return (await diffApp(client, { ...forEngine(options), input: { manifests } })).diff();
    },
    async rollback(options = {}) {
      const install = await find(options.signal);
      if (!install) throw noSuchInstall({ ...app, kind: 'cli' });
      return rollBackInstall(install, { ...forEngine(options), to: options.to });
    },
    async delete(options = {}) {
      const install = await find(options.signal);
      return install ? deleteInstall(install, forEngine(options)) : deleteApp(client, forEngine(options));
    },
    health: ({ signal = new AbortController().signal } = {}) => healthOf(client, app, signal),
    async history({ signal } = {}) {
      const { head } = await readApp(client, app, signal);
      return head.revisions.map(({ number, status, startedAt, description }) => ({
        number,
        status,
        startedAt,
        description,
      }));
    },
  };
}

/** An object goes through the file reader, so that it meets the same checks and the caller's own is never changed. */
function asManifests(given: Manifest | Resource, index: number): Manifest[] {
  return 'origin' in given && !('kind' in given)
    ? [given]
    : parseManifests(JSON.stringify(given), `resource ${index + 1}`);
}

async function healthOf(client: KubeClient, app: AppRef, signal: AbortSignal): Promise<ObjectHealth[]> {
  const mask = new Mask();
  const { members, rules } = await observeApp(client, await readApp(client, app, signal), { signal, evaluators, mask });
  const reports = await reportHealth(client, members, rules, signal);
  if (reports.some(({ health }) => health.state !== 'ready')) await mask.complete();
  return mask.fields(reports).map(({ key, health, explanation }) => ({
    key,
    ...health,
    ...(explanation && { details: explanation.details }),
  }));
}
