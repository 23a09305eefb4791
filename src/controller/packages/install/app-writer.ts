import {
  type App,
  type AppDraft,
  annotations,
  appMarks,
  carvel,
  handedAnnotations,
  type PackageInstall,
} from '../../../api/index.ts';
import { canonicalJson, type Json, StrakeError } from '../../../base/index.ts';
import { hasStatus } from '../../../kube/index.ts';
import { controllerName, type Informer, ownerReferenceTo, type Runtime } from '../../runtime/index.ts';

/** Reads and writes the Apps of installs. Other people's annotations and owners stay. */
export class AppWriter {
  readonly store: Informer<App>;
  readonly #runtime: Runtime;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.store = runtime.informer<App>(carvel.app);
  }

  /** Only the server can say that there is none: the watch may lag. */
  async find({ metadata }: PackageInstall, signal: AbortSignal): Promise<App | undefined> {
    return (
      this.store.get(metadata) ??
      ((await this.#runtime.client.get(carvel.app, metadata, { signal })) as App | undefined)
    );
  }

  async write(install: PackageInstall, app: App | undefined, draft: AppDraft, signal: AbortSignal): Promise<App> {
    const { client } = this.#runtime;
    const options = { fieldManager: controllerName, signal };
    const others = app?.metadata.ownerReferences?.filter(({ kind }) => kind !== install.kind) ?? [];
    const ownerReferences = [ownerReferenceTo(install), ...others];
    if (!app) {
      const object = { ...draft, metadata: { ...draft.metadata, ownerReferences } };
      return this.store.note(await client.create(carvel.app, object, options).catch(asRace));
    }
    const { annotations: present, ownerReferences: owners, uid } = app.metadata;
    const managed = new Set([...handedAnnotations, appMarks.valuesToCheck, ...Object.keys(draft.metadata.annotations)]);
    const edits = [
      ...edit('/spec', app.spec, draft.spec),
      ...edit('/metadata/ownerReferences', owners, ownerReferences),
      ...edit('/metadata/annotations', present, present ?? {}),
      ...[...managed].flatMap((key) =>
        edit(`/metadata/annotations/${key.replace('/', '~1')}`, present?.[key], draft.metadata.annotations[key]),
      ),
    ];
    if (edits.length === 0) return app;
    const body = [{ op: 'test', path: '/metadata/uid', value: uid }, ...edits];
    return this.store.note(
      await client.patch(carvel.app, app.metadata, { format: 'json', body }, options).catch(asRace),
    );
  }

  async delete({ metadata }: App, signal: AbortSignal): Promise<void> {
    await this.#runtime.client
      .delete(carvel.app, metadata, { preconditions: { uid: metadata.uid }, signal })
      .catch(asRace);
  }
}

function edit(path: string, before: Json | undefined, value: Json | undefined): Json[] {
  if (canonicalJson(before) === canonicalJson(value)) return [];
  return [value === undefined ? { op: 'remove', path } : { op: 'add', path, value }];
}

export function foreignApp({ metadata }: App): StrakeError {
  return new StrakeError(`the App ${metadata.namespace}/${metadata.name} exists, and no install made it`, {
    code: 'exists',
    waysOn: ['give the install another name', `to hand the App over, annotate it with ${annotations.packageRefName}`],
  });
}

/** Someone has made or deleted the App meanwhile. The watch will report that, and start another run. */
export class AppRace extends StrakeError {}

function asRace(cause: unknown): never {
  const isRace = hasStatus(cause, 409) || hasStatus(cause, 404);
  throw isRace ? new AppRace('the App has changed', { code: 'conflict', cause }) : cause;
}
