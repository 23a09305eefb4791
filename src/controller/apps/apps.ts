import { hash } from 'node:crypto';
import {
  type App,
  type AppLike,
  type AppStatus,
  annotations,
  appWording,
  carvel,
  type DeploySettings,
  deleteSettingsOf,
  deploySettingsOf,
  finalizers,
} from '../../api/index.ts';
import { canonicalJson, timestamp } from '../../base/index.ts';
import { type Ceiling, type DeployOptions, deployApp, isSameApp, stampedBy } from '../../deploy/index.ts';
import { evaluatorsFor } from '../../installs/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import type { Clusters, Target } from '../clusters/index.ts';
import { Connections, type Scope } from '../connections/index.ts';
import type { Dependencies } from '../dependencies/index.ts';
import { type Deployable, Installation } from '../installation/index.ts';
import { type Host, Producer, servePipeline, syncPeriodMs, usesChance } from '../pipeline/index.ts';
import type { Run, Runtime } from '../runtime/index.ts';
import { inspect } from './inspect.ts';
import { Memos } from './memos.ts';
import { describe, overridesFor, recipeOf, refOf, rulesOf } from './recipe.ts';

/** All that `diffApp` needs for an App that is not stored. */
export interface Rehearsal {
  target: Target;
  options: DeployOptions;
}

/** What the package that an App comes from has to say in its runs. */
export interface AppGuard {
  ceilingsFor(app: AppLike): Ceiling[];
  /** Throws where the values must not be deployed. */
  checkValues(app: AppLike, run: Run): Promise<void>;
  /** The installer's values, as one text. */
  valuesOf(app: AppLike, run: Run): Promise<string | undefined>;
  /** Whether a deletion is to leave the resources standing, whatever the spec says. */
  keepsResources(app: App, signal: AbortSignal): Promise<boolean>;
}

/** Serves the kind App. */
export class Apps {
  readonly #runtime: Runtime;
  readonly #clusters: Clusters;
  readonly #guard: AppGuard;
  readonly #connections: Connections;

  constructor(runtime: Runtime, clusters: Clusters, guard: AppGuard) {
    this.#runtime = runtime;
    this.#clusters = clusters;
    this.#guard = guard;
    this.#connections = new Connections(runtime);
  }

  serve(dependencies: Dependencies): void {
    const runtime = this.#runtime;
    servePipeline<App, AppStatus>(runtime, {
      type: carvel.app,
      finalizers: [finalizers.app],
      tailed: 'kicks',
      controls: ({ spec: { paused, canceled, syncPeriod } }) => ({
        pausedAs: paused || canceled ? 'Canceled/paused' : undefined,
        canceled,
        syncMs: () => syncPeriodMs(syncPeriod, runtime.settings.appDefaultSyncMs, runtime.settings.appMinimumSyncMs),
      }),
      open: (host) => new Installation(runtime, host, this.#deployable(host), dependencies.open(host)),
    });
  }

  /** Fetches and renders as a run would, and writes nothing. */
  async rehearse(app: AppLike, run: Run): Promise<Rehearsal> {
    const { namespace = '' } = app.metadata;
    const { signal, mask } = run;
    const target = await this.#clusters.targetOf(namespace, app.spec, run);
    const settings = this.#settings(app, target);
    const recipe = recipeOf(app, target, { recent: false, signal });
    await this.#guard.checkValues(app, run);
    const product = await new Producer(this.#runtime).produce(recipe, run);
    const ref = refOf(app, target);
    return {
      target,
      options: {
        app: ref,
        input: { ...settings.input, manifests: product.manifests() },
        policy: settings.policy,
        evaluators: evaluatorsFor(run),
        signal,
        mask,
      },
    };
  }

  #deployable(host: Host<App, AppStatus>): Deployable<App> {
    const { report } = host;
    const publisher = this.#connections.open(host);
    const producer = new Producer(this.#runtime, report);
    const memos = new Memos();
    return {
      kind: 'app',
      connect: async (pass) => {
        const { metadata, spec } = pass.object;
        const target = await this.#clusters.targetOf(metadata.namespace ?? '', spec, pass);
        if (!metadata.deletionTimestamp) publisher.follow(spec, target, connectionScopeOf(pass.object, target));
        return target;
      },
      runsAsAccount: ({ spec }) => Boolean(spec.serviceAccountName),
      settings: (app, target) => this.#settings(app, target),
      heldRevision: ({ spec }) => spec.rollback?.revision,
      produce: async (pass, target, settings) => {
        const { object: app, isIdle, signal } = pass;
        const [values] = await Promise.all([this.#guard.valuesOf(app, pass), this.#guard.checkValues(app, pass)]);
        const produce = () => {
          const recipe = recipeOf(app, target, { recent: isIdle, signal });
          // After a restore there is no status to tell of a record. Only a render that cannot be repeated asks anyway.
          const mayHaveDeployed = report.status.deploy?.kapp !== undefined || usesChance(recipe.template);
          const recall = () => memos.recall(target.client, refOf(app, target), (from) => describe(app, from), signal);
          return producer.produce(
            { ...recipe, ...rulesOf(app, settings), recall: mayHaveDeployed ? recall : undefined },
            pass,
          );
        };
        const product = (isIdle && producer.watched) || (await produce());
        const version = app.metadata.annotations?.[annotations.packageVersion];
        const overrides = overridesFor(product, settings);
        const id = hash('sha256', canonicalJson([app.metadata.generation, product.memo.fingerprint])).slice(0, 16);
        return { id, product, version, values, overrides, description: describe(app, product.resolved) };
      },
      async deploy(client, options, pass) {
        const result = await deployApp(client, options);
        await memos.settle(client, options, result.revision, pass);
        return result;
      },
      deleteSettings: async (app, signal) => {
        if (app.spec.noopDelete || (await this.#guard.keepsResources(app, signal))) return undefined;
        return deleteSettingsOf(app, (problem) => host.emit('Warning', 'OptionSkipped', problem));
      },
      waysToFinishDeleting,
      wording: appWording,
      finish: (pass) => publisher.settle(pass),
      async inspect({ object, isIdle, signal }, { client }, record) {
        if (isIdle) return;
        const asked = object.spec.deploy?.[0]?.kapp?.inspect;
        const found = asked && (await inspect(client, record, asked, signal));
        const before = report.status.inspect;
        if (found?.stdout === before?.stdout && found?.error === before?.error) return;
        report.amend({ inspect: found && { ...found, updatedAt: timestamp() } });
      },
    };
  }

  #settings(app: AppLike, { namespace }: Target): DeploySettings {
    const { deployRawOptions: rawOptions, ceilings } = this.#runtime.settings;
    return deploySettingsOf(app, { namespace, rawOptions, ceilings: [...this.#guard.ceilingsFor(app), ...ceilings] });
  }
}

function connectionScopeOf({ metadata: { name }, spec }: App, { namespace }: Target): Scope {
  const isMember = (live: LiveObject) => {
    const holder = stampedBy(live)?.app;
    return holder !== undefined && isSameApp(holder, { kind: 'app', namespace, name });
  };
  return { namespace: spec.deploy?.[0]?.kapp?.intoNs || spec.defaultNamespace || namespace, isMember };
}

function waysToFinishDeleting({ metadata: { namespace, name, ownerReferences } }: App): string[] {
  const isInstall = ownerReferences?.some(({ kind }) => kind === carvel.packageInstall.kind);
  const command = isInstall ? `strake package installed delete -i ${name}` : `strake app delete -a ${name}`;
  return [
    `finish it with your own rights: ${command} -n ${namespace}`,
    'leave the resources standing: set spec.noopDelete',
  ];
}
