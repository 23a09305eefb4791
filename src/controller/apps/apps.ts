import {
  type App,
  type AppLike,
  type AppStatus,
  appWording,
  carvel,
  deleteSettingsOf,
  finalizers,
} from '../../api/index.ts';
import { timestamp } from '../../base/index.ts';
import { isSameApp, stampedBy } from '../../deploy/index.ts';
import { clusterReader } from '../../helm/index.ts';
import {
  type AppContext,
  appSettingsOf,
  checkValuesFor,
  type PackageOrigin,
  Renderer,
  resolveApp,
} from '../../installs/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import type { Clusters, Destination } from '../clusters/index.ts';
import { Connections, type Scope } from '../connections/index.ts';
import type { Dependencies } from '../dependencies/index.ts';
import { type Deployable, Installation } from '../installation/index.ts';
import { type ObjectContext, servePipeline, specContextOf, syncPeriodMs } from '../pipeline/index.ts';
import type { ReconcileRun, Runtime } from '../runtime/index.ts';
import { inspect } from './inspect.ts';
import { Memos } from './memos.ts';

/** What the controller's watches know of the PackageInstall and the Packages behind an App. */
export interface AppOrigins {
  of(app: AppLike): PackageOrigin;
  /** Whether a deletion is to leave the resources standing, whatever the spec says. */
  keepsResources(app: App, signal: AbortSignal): Promise<boolean>;
}

/** Serves the kind App. */
export class Apps {
  readonly #runtime: Runtime;
  readonly #clusters: Clusters;
  readonly #origins: AppOrigins;
  readonly #connections: Connections;

  constructor(runtime: Runtime, clusters: Clusters, origins: AppOrigins) {
    this.#runtime = runtime;
    this.#clusters = clusters;
    this.#origins = origins;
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
      open: (context) => new Installation(runtime, context, this.#deployable(context), dependencies.open(context)),
    });
  }

  /** For `resolveApp` and `resolvePackageInstall`. A preview has no `report`, and is never idle. */
  contextOf(
    { metadata: { namespace = '', name = '' } }: Pick<AppLike, 'metadata'>,
    destination: Destination,
    run: ReconcileRun & { isIdle?: boolean },
    report?: ObjectContext<App, AppStatus>['report'],
  ): AppContext {
    const { client, cluster } = destination;
    const { signal, isIdle = false } = run;
    const app = { kind: 'app', namespace: destination.namespace, name } as const;
    return {
      ...specContextOf(this.#runtime, run, { namespace, client, app }, report),
      cluster: cluster.facts({ recent: isIdle && report !== undefined, signal }),
      lookups: clusterReader(client, signal),
      originOf: (app) => this.#origins.of(app),
      checkValues: (values, spec) => checkValuesFor(run, values, spec),
    };
  }

  #deployable(context: ObjectContext<App, AppStatus>): Deployable<App> {
    const { report } = context;
    const publisher = this.#connections.open(context);
    const renderer = new Renderer();
    const memos = new Memos();
    return {
      kind: 'app',
      connect: async (run) => {
        const { metadata, spec } = run.object;
        const destination = await this.#clusters.destinationOf(metadata.namespace ?? '', spec, run);
        if (!metadata.deletionTimestamp)
          publisher.follow(spec, destination, connectionScopeOf(run.object, destination));
        return destination;
      },
      runsAsAccount: ({ spec }) => Boolean(spec.serviceAccountName),
      settings: (app, { namespace }) => appSettingsOf(app, this.#origins.of(app), namespace, this.#runtime.settings),
      heldRevision: ({ spec }) => spec.rollback?.revision,
      resolve: async (run, destination) => {
        const { object: app, isIdle } = run;
        const cache = { renderer, isIdle, isNew: !report.status.deploy?.kapp, recall: memos.recall };
        const { rendered, ...resolved } = await resolveApp(app, this.contextOf(app, destination, run, report), cache);
        return { ...resolved, content: rendered, afterDeploy: memos.settle };
      },
      deleteSettings: async (app, signal) => {
        if (app.spec.noopDelete || (await this.#origins.keepsResources(app, signal))) return undefined;
        return deleteSettingsOf(app, (problem) => context.emit('Warning', 'OptionSkipped', problem));
      },
      waysToFinishDeleting,
      wording: appWording,
      finish: (run) => publisher.settle(run),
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
}

function connectionScopeOf({ metadata: { name }, spec }: App, { namespace }: Destination): Scope {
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
