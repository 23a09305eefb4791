import { type App, type AppStatus, appWording, carvel, deleteSettingsOf } from '../../api/index.ts';
import { timestamp } from '../../base/index.ts';
import { isSameApp, stampedBy } from '../../deploy/index.ts';
import { appSettingsOf, type DesiredManifests, deployInstall, Renderer, resolveApp } from '../../installs/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import type { Clusters, Destination } from '../clusters/index.ts';
import type { Connections, DetailsPublisher, Scope } from '../connections/index.ts';
import type { Dependencies, Ordering } from '../dependencies/index.ts';
import { type Deployable, Installation } from '../installation/index.ts';
import type { ObjectContext, ObjectReconciler, ObjectRun, Outcome } from '../pipeline/index.ts';
import type { Runtime } from '../runtime/index.ts';
import { type AppOrigins, appContextOf } from './context.ts';
import { inspect } from './inspect.ts';
import { Memos } from './memos.ts';

/** What all Apps have in common. */
export interface Shared {
  runtime: Runtime;
  clusters: Clusters;
  origins: AppOrigins;
  connections: Connections;
  dependencies: Dependencies;
}

/** An App is an installation that also publishes its connection details and lists its resources. */
export class AppReconciler implements ObjectReconciler<App> {
  readonly #context: ObjectContext<App, AppStatus>;
  readonly #publisher: DetailsPublisher;
  readonly #ordering: Ordering;
  readonly #installation: Installation<App>;

  constructor(context: ObjectContext<App, AppStatus>, shared: Shared) {
    this.#context = context;
    this.#publisher = shared.connections.open(context);
    this.#ordering = shared.dependencies.open(context);
    this.#installation = new Installation(shared.runtime, context, this.#deployable(shared), this.#ordering);
  }

  sync(run: ObjectRun<App>): Promise<Outcome> {
    return this.#ordering.answeringDependants(async () => {
      try {
        const outcome = await this.#installation.sync(run);
        // After a dry run there is no record, and nothing to publish.
        if (outcome.state === 'succeeded' && this.#installation.record) await this.#publisher.settle(run);
        return outcome;
      } finally {
        if (!run.isIdle && !run.signal.aborted) await this.#inspect(run);
      }
    });
  }

  repair(run: ObjectRun<App>): Promise<boolean> {
    return this.#installation.repair(run);
  }

  remove(run: ObjectRun<App>): Promise<Outcome> {
    return this.#installation.remove(run);
  }

  async #inspect({ object, signal }: ObjectRun<App>): Promise<void> {
    const { report } = this.#context;
    const { destination, record } = this.#installation;
    if (!destination) return;
    const asked = object.spec.deploy?.[0]?.kapp?.inspect;
    const found = asked && (await inspect(destination.client, record, asked, signal));
    const before = report.status.inspect;
    if (found?.stdout === before?.stdout && found?.error === before?.error) return;
    report.amend({ inspect: found && { ...found, updatedAt: timestamp() } });
  }

  #deployable(shared: Shared): Deployable<App> {
    const { runtime, clusters, origins } = shared;
    const { report } = this.#context;
    const [renderer, memos] = [new Renderer(), new Memos()];
    return {
      kind: 'app',
      wording: appWording,
      connect: async (run) => {
        const { metadata, spec } = run.object;
        const destination = await clusters.destinationOf(metadata.namespace ?? '', spec, run);
        if (!metadata.deletionTimestamp)
          this.#publisher.follow(spec, destination, connectionScopeOf(run.object, destination));
        return destination;
      },
      runsAsAccount: ({ spec }) => Boolean(spec.serviceAccountName),
      settings: (app, { namespace }) => appSettingsOf(app, origins.of(app), namespace, runtime.settings),
      async resolve(run, destination) {
        const { object: app, isIdle } = run;
        const context = appContextOf(shared, app, destination, run, report);
        const cache = { renderer, isIdle, isNew: !report.status.deploy?.kapp, recall: memos.recall };
        const { rendered, ...resolved } = await resolveApp(app, context, cache);
        const record = memos.takeRecord();
        return { ...resolved, content: rendered, recalledFrom: rendered.isRecalled ? record : undefined };
      },
      async deploy(client, desired: DesiredManifests, callbacks, run) {
        const result = await deployInstall(client, desired, callbacks);
        await memos.settle(client, desired, result.revision, run);
        return result;
      },
      deleteSettings: async (app, signal) => {
        if (app.spec.noopDelete || (await origins.keepsResources(app, signal))) return undefined;
        return deleteSettingsOf(app, (problem) => this.#context.emit('Warning', 'OptionSkipped', problem));
      },
      waysToFinishDeleting,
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
