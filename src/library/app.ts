import { StrakeError } from '../base/index.ts';
import {
  type AppRef,
  type DeployInput,
  type DeployPolicy,
  deleteApp,
  type Revision as EngineRevision,
  type ExistingPolicy,
  type HealthState,
  localEvaluators,
  type ObjectDiff,
  observeApp,
  type RunCallbacks,
  type RunResult,
  readApp,
  reportHealth,
} from '../deploy/index.ts';
import {
  checkedValues,
  type DesiredState,
  deleteInstall,
  deployInstall,
  findInstall,
  noSuchInstall,
  planInstall,
  rollBackInstall,
} from '../installs/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { type Key, type Manifest, parseManifests, type Resource } from '../manifest/index.ts';
import { Mask } from '../mask/index.ts';
import { kappEvaluators } from '../ytt/index.ts';
import { chartInputOf } from './chart.ts';
import { decryptManifests, maskOfDecrypted } from './decrypt.ts';
import type { Input } from './input.ts';

export type RunOptions = Pick<RunCallbacks, 'signal' | 'onEvent' | 'approve'> &
  Pick<DeployPolicy, 'wait' | 'waitTimeoutMs'>;

export interface DeployOptions
  extends RunOptions,
    Pick<DeployPolicy, 'prune' | 'allowDataLoss' | 'allowEmpty' | 'createNamespace'>,
    Pick<DeployInput, 'description'> {
  /** What to do with an object that exists and is not the app's. `share-namespaces` by default. */
  existing?: ExistingPolicy;
}

export type Revision = Pick<EngineRevision, 'number' | 'status' | 'startedAt' | 'description' | 'source' | 'by'>;

export interface ObjectHealth {
  key: Key;
  state: HealthState['state'];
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
  deploy(input: Input, options?: DeployOptions): Promise<RunResult>;
  /** What `deploy` would change, field by field, with Secrets' values masked. Writes nothing. */
  diff(input: Input, options?: DeployOptions): Promise<ObjectDiff[]>;
  /** Deploys a revision again: by default the last that succeeded before the present one. */
  rollback(
    options?: RunOptions & Pick<DeployOptions, 'existing' | 'allowDataLoss'> & { to?: number },
  ): Promise<RunResult>;
  /** Deletes what is the app's own, and nothing else. With `orphan`, its objects go on running and only the record goes. */
  delete(options?: RunOptions & { orphan?: boolean }): Promise<RunResult>;
  health(options?: { signal?: AbortSignal }): Promise<ObjectHealth[]>;
  /** Oldest first. */
  history(options?: { signal?: AbortSignal }): Promise<Revision[]>;
}

const evaluators = localEvaluators(kappEvaluators());

export function appOn(client: KubeClient, app: AppRef): App {
  const callbacksOf = ({ signal, onEvent, approve }: RunOptions) => ({
    signal,
    onEvent,
    approve,
    mask: maskOfDecrypted(),
    evaluators,
  });
  const desiredStateOf = async (given: Input, options: DeployOptions, mask: Mask): Promise<DesiredState> => {
    const { signal = new AbortController().signal, description, onEvent } = options;
    const policy = policyOf(options);
    if ('chart' in given) {
      if (policy.prune === false)
        throw new StrakeError('a Helm release is deployed as a whole, and always prunes', { code: 'usage' });
      const onNotice = (level: string, message: string) =>
        level === 'warning' && onEvent?.({ type: 'warning', message: mask.text(message) });
      const input = await chartInputOf(app, given, { mask, signal, onNotice }).catch((error) =>
        Promise.reject(mask.error(error)),
      );
      return {
        format: 'chart',
        app,
        input: { ...input, memo: await checkedValues(client, app, input.values, signal) },
        policy,
      };
    }
    const manifests = await decryptManifests(given.flatMap(asManifests), signal);
    return { format: 'manifests', app, input: { manifests, description }, policy };
  };
  const find = (signal = new AbortController().signal) => findInstall({ client, signal }, { ...app, kind: 'cli' });

  return {
    name: app.name,
    namespace: app.namespace,
    async deploy(input, options = {}) {
      const callbacks = callbacksOf(options);
      return deployInstall(client, await desiredStateOf(input, options, callbacks.mask), callbacks);
    },
    async diff(input, options = {}) {
      const callbacks = callbacksOf(options);
      return (await planInstall(client, await desiredStateOf(input, options, callbacks.mask), callbacks)).diff();
    },
    async rollback(options = {}) {
      const install = await find(options.signal);
      if (!install) throw noSuchInstall({ ...app, kind: 'cli' });
      return rollBackInstall(install, { ...callbacksOf(options), policy: policyOf(options), to: options.to });
    },
    async delete(options = {}) {
      const install = await find(options.signal);
      const request = { ...callbacksOf(options), policy: { ...policyOf(options), orphan: options.orphan } };
      return install ? deleteInstall(install, request) : deleteApp(client, { ...request, app });
    },
    health: ({ signal = new AbortController().signal } = {}) => healthOf(client, app, signal),
    async history({ signal } = {}) {
      const { head } = await readApp(client, app, signal);
      return head.revisions.map(({ number, status, startedAt, description, source, by }) => ({
        number,
        status,
        startedAt,
        description,
        source,
        by,
      }));
    },
  };
}

function policyOf({
  wait,
  waitTimeoutMs,
  prune,
  allowDataLoss,
  allowEmpty,
  createNamespace,
  existing,
}: DeployOptions): DeployPolicy {
  return { wait, waitTimeoutMs, prune, allowDataLoss, allowEmpty, createNamespace, ownership: { existing } };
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
