import { identityOf, type Key, keyOf, type Resource } from '../manifest/index.ts';

export const appKinds = ['cli', 'app', 'release', 'repository'] as const;

/** Names an app. A CLI app, an App, a Release and a repository of one name are four different apps. */
export interface AppRef {
  kind: (typeof appKinds)[number];
  namespace: string;
  name: string;
}

/** One life of an app: deleted and deployed again, it has the same name and a new id. */
export interface Owner {
  id: string;
  app: AppRef;
}

/** Finds an app's objects quickly, and proves nothing: labels get copied. */
export const appLabel = 'strake.dev/app';
/** Names the app and the object itself, so a copy on any other object is void. */
export const stampAnnotation = 'strake.dev/stamp';
export const fieldManager = 'strake';

export function stampFor({ id, app }: Owner, key: Key): string {
  return `${id};${app.kind}/${app.namespace}/${app.name};${key}`;
}

/** The labels and annotations that mark an object as the owner's. */
export function marksFor(owner: Owner, key: Key): Record<'labels' | 'annotations', Record<string, string>> {
  return { labels: { [appLabel]: owner.id }, annotations: { [stampAnnotation]: stampFor(owner, key) } };
}

/** Whose stamp an object carries, if the stamp was made for this very object. */
export function stampedBy(object: Resource): Owner | undefined {
  const stamp = object.metadata.annotations?.[stampAnnotation] ?? '';
  const [, id = '', kindName, namespace = '', name = '', key] =
    /^(\w+);(\w+)\/([^/]+)\/([^;]+);(.+)$/s.exec(stamp) ?? [];
  const kind = appKinds.find((known) => known === kindName);
  return kind && key === keyOf(identityOf(object)) ? { id, app: { kind, namespace, name } } : undefined;
}

/** A record can be copied, id and all, so the stamp must name the app's namespace too. Its name may have changed. */
export function hasStampOf(object: Resource, owner: Owner): boolean {
  if (object.metadata.annotations?.[stampAnnotation] === stampFor(owner, keyOf(identityOf(object)))) return true;
  const stamped = stampedBy(object);
  return stamped?.id === owner.id && stamped.app.namespace === owner.app.namespace;
}

/** Whether a step that was planned for `seen` may act on `live`: it has the same UID and stamp, or the owner's stamp by now. */
export function isStillOurs(seen: Resource | undefined, live: Resource, owner: Owner): boolean {
  const stampOf = ({ metadata }: Resource) => metadata.annotations?.[stampAnnotation];
  const unchanged = seen !== undefined && seen.metadata.uid === live.metadata.uid && stampOf(seen) === stampOf(live);
  return unchanged || hasStampOf(live, owner);
}

export function isSameApp(a: AppRef, b: AppRef): boolean {
  return a.kind === b.kind && a.namespace === b.namespace && a.name === b.name;
}

/** How messages name an app: `app shop/web`, `Release shop/web`. */
export function describeApp({ kind, namespace, name }: AppRef): string {
  const noun = { cli: 'app', app: 'App', release: 'Release', repository: 'PackageRepository' }[kind];
  return `${noun} ${namespace}/${name}`;
}
