import { stringAt } from '../../base/index.ts';
import { type AppRecord, appLabel } from '../../deploy/index.ts';
import { reportOf } from '../../health/index.ts';
import { builtin, type ResourceType } from '../../kube/index.ts';
import { identityOf, keyOf, type LiveObject, parseKey } from '../../manifest/index.ts';
import { Mask } from '../../mask/index.ts';
import { Mirror, type Viewer } from './mirror.ts';
import type { InstallEvent, InstallView } from './wire.ts';

/** Past this many, the look that is taken every few seconds has to do. */
const mostWatches = 60;
const mostEvents = 200;

/** `about` is the UID of its object. */
type EventAbout = InstallEvent & { about: string };

interface Sighting {
  key: string;
  /** Its own, and those of its owners. */
  uids: string[];
}

/** Watches the kinds and namespaces that an install has objects in, and tells of changes to those objects alone. */
export class Surroundings {
  readonly #viewer: Viewer;
  readonly #eventViewer: Viewer;
  readonly #watched = new Set<string>();
  readonly #events = new Map<string, Mirror<EventAbout>>();
  #keys = new Set<string>();
  #uids = new Set<string>();
  #mask = new Mask();
  /** What has changed since a look began. Only at its end is it known which objects are the install's. */
  #meanwhile: Sighting[] | undefined = [];

  constructor(viewer: Viewer, eventViewer: Viewer) {
    this.#viewer = viewer;
    this.#eventViewer = eventViewer;
  }

  beginLook(): void {
    this.#meanwhile = [];
  }

  /** `subject` is the install's own object, and `objects` are those that it has deployed, with their descendants. */
  endLook(
    subject: LiveObject | undefined,
    record?: AppRecord,
    objects: readonly LiveObject[] = [],
    mask = new Mask(),
  ): void {
    this.#mask = mask;
    const all = subject ? [subject, ...objects] : objects;
    this.#keys = new Set(record?.entries.keys());
    this.#uids = new Set(all.map(({ metadata }) => metadata.uid));
    if (this.#meanwhile?.some((sighting) => this.#isOwn(sighting))) this.#viewer.onChange();
    this.#meanwhile = undefined;
    // Events about a cluster-scoped object are kept in `default`.
    if (subject) this.#watchEvents(subject.metadata.namespace ?? 'default');
    for (const { metadata } of objects) if (metadata.namespace) this.#watchEvents(metadata.namespace);
    this.#eventViewer.onChange();
    for (const { key, version, plural, tenure } of record?.entries.values() ?? []) {
      const { group, kind, namespace } = parseKey(key);
      const type = { group, kind, version, plural, namespaced: namespace !== '', verbs: ['list', 'watch'] };
      if (podMakers.includes(kind)) this.#watch(builtin.pod, namespace);
      this.#watch(type, namespace, tenure === 'shared' ? undefined : record?.head.id);
    }
    for (const { kind, metadata } of objects) if (kind === 'Pod') this.#watch(builtin.pod, metadata.namespace);
  }

  /** Undefined until they are all in. */
  get events(): InstallView['events'] | undefined {
    const mirrors = [...this.#events];
    if (mirrors.some(([, { isSettled }]) => !isSettled) || (mirrors.length === 0 && this.#meanwhile)) return undefined;
    const items = mirrors
      .flatMap(([, { items }]) => items.filter(({ about }) => this.#uids.has(about)))
      .reverse()
      .sort((a, b) => Date.parse(b.time) - Date.parse(a.time))
      .slice(0, mostEvents)
      .map(({ about: _, ...event }) => this.#mask.fields(event));
    return { items, forbiddenIn: mirrors.flatMap(([namespace, { isForbidden }]) => (isForbidden ? namespace : [])) };
  }

  #watch(type: ResourceType, namespace: string | undefined, appId?: string): void {
    const id = `${type.group}/${type.kind}/${namespace}/${appId}`;
    if (this.#watched.has(id) || this.#watched.size >= mostWatches) return;
    this.#watched.add(id);
    new Mirror(this.#viewer, type, {
      namespace,
      metadataOnly: true,
      labels: appId ? { [appLabel]: appId } : undefined,
      project: sightingOf,
      matters: (sighting) => {
        this.#meanwhile?.push(sighting);
        return this.#isOwn(sighting);
      },
    });
  }

  #isOwn({ key, uids }: Sighting): boolean {
    return this.#keys.has(key) || uids.some((uid) => this.#uids.has(uid));
  }

  #watchEvents(namespace: string): void {
    if (this.#events.has(namespace) || this.#events.size >= mostWatches) return;
    const matters = ({ about }: EventAbout) => this.#uids.has(about);
    this.#events.set(namespace, new Mirror(this.#eventViewer, builtin.event, { namespace, project: eventOf, matters }));
  }
}

const podMakers = ['Deployment', 'StatefulSet', 'DaemonSet', 'Job', 'CronJob'];

function sightingOf(object: LiveObject): Sighting {
  const { uid, ownerReferences = [] } = object.metadata;
  return { key: keyOf(identityOf(object)), uids: [uid, ...ownerReferences.map((owner) => owner.uid)] };
}

function eventOf(event: LiveObject): EventAbout {
  const involved = (field: string) => stringAt(event, 'involvedObject', field) ?? '';
  return {
    ...reportOf(event),
    uid: event.metadata.uid,
    about: involved('uid'),
    resource: `${involved('kind')} ${involved('name')}`,
  };
}
