// Taking over from a tool that keeps the manifests that it applied: Helm in its record, kapp and kubectl on each object.
import { isObject, parseJson, StrakeError, stringAt } from '../../base/index.ts';
import type { Discovery, ResourceType } from '../../kube/index.ts';
import { identityOf, type Key, keyOf, type LiveObject, originNamed, type Resource } from '../../manifest/index.ts';
import { kappAnnotation } from '../prepare/annotations.ts';
import { lastAppliedAnnotation, normalize } from '../prepare/normalize.ts';
import { hasNullLabels, type NullLabels } from '../prepare/nulls.ts';
import type { Entry } from '../record/record.ts';
import { isSameApp, type Owner, stampedBy } from '../stamp.ts';
import { isProtected } from './policy.ts';

export interface Predecessor {
  /** For messages. */
  tool: string;
  /** What it applied, by its own record, latest last. None once the takeover is complete. */
  resources: readonly Resource[];
  /** For those that name none. */
  namespace: string;
  /** What that tool puts on each object of this very app. */
  marks: Record<'labels' | 'annotations', Record<string, string>>;
}

/** Marks can be copied, so on their own they prove nothing. */
export function isMarkedBy(predecessor: Predecessor | undefined, { metadata }: Resource): boolean {
  const hasAll = (marks: Record<string, string>, present: Record<string, string> = {}) =>
    Object.entries(marks).every(([name, value]) => present[name] === value);
  const { marks } = predecessor ?? {};
  return (
    marks !== undefined && hasAll(marks.labels, metadata.labels) && hasAll(marks.annotations, metadata.annotations)
  );
}

export interface PredecessorObject {
  type: ResourceType;
  /** Latest last. After a failed upgrade, the object may have fields of several. */
  resources: Resource[];
}

/** Its resources by key. A kind that is no longer served has no objects; one that is may be read in any version. */
export function predecessorObjectsOf(
  predecessor: Predecessor | undefined,
  discovery: Discovery,
): Map<Key, PredecessorObject> {
  const predecessorObjects = new Map<Key, PredecessorObject>();
  for (const resource of predecessor?.resources ?? []) {
    const identity = identityOf(resource);
    const type = discovery.find(identity);
    const namespace = type?.namespaced ? identity.namespace || predecessor?.namespace : '';
    const key = keyOf({ ...identity, namespace: namespace ?? '' });
    if (type && identity.name)
      predecessorObjects.set(key, { type, resources: [...(predecessorObjects.get(key)?.resources ?? []), resource] });
  }
  return predecessorObjects;
}

/** As with our own objects, the tool's record and the object's marks must agree. */
export function inherit(
  live: LiveObject,
  { type }: PredecessorObject,
  predecessor: Predecessor,
  owner: Owner,
): Entry | undefined {
  const holder = stampedBy(live);
  if (!isMarkedBy(predecessor, live) || (holder && !isSameApp(holder.app, owner.app))) return undefined;
  const { version, plural } = type;
  return { key: keyOf(identityOf(live)), version, plural, tenure: isProtected(live) ? 'shared' : 'adopted' };
}

/** The manifests that other tools applied to an object, in the form that Strake would have sent. */
export function formerManifestsOf(
  live: LiveObject,
  predecessorObjects: PredecessorObject | undefined,
  { isAdoption, nullLabels }: { isAdoption: boolean; nullLabels: NullLabels },
): Resource[] {
  const manifests = [
    isAdoption ? lastAppliedOf(live) : undefined,
    kappOriginalOf(live),
    ...(predecessorObjects?.resources ?? []),
  ];
  return manifests.flatMap((manifest) => normalized(manifest, nullLabels) ?? []);
}

export function kappManifestOf(live: LiveObject): Resource | undefined {
  return normalized(kappOriginalOf(live));
}

/** Unlike the other tools, kubectl's client-side apply leaves out a label with no value. */
export function lacksNullLabels(live: LiveObject): boolean {
  const isClientSide = live.metadata.managedFields?.some(({ manager }) => manager === 'kubectl-client-side-apply');
  return Boolean(isClientSide) && hasNullLabels(lastAppliedOf(live)?.spec);
}

function kappOriginalOf(live: LiveObject): Resource | undefined {
  return parseResource(kappAnnotation(live, 'original'));
}

/** Not if what kubectl applied was an export of a live object, which holds all that the cluster filled in. */
function lastAppliedOf(live: LiveObject): Resource | undefined {
  const applied = parseResource(live.metadata.annotations?.[lastAppliedAnnotation]);
  const isExport = applied && (stampedBy(applied) || stringAt(applied, 'metadata', 'creationTimestamp'));
  return isExport ? undefined : applied;
}

function parseResource(text: string | undefined): Resource | undefined {
  const value = text && parseJson(text);
  const isResource = isObject(value) && typeof value.apiVersion === 'string' && isObject(value.metadata);
  return isResource ? (value as Resource) : undefined;
}

/** Undefined for one that Strake would not deploy. Anyone can edit an annotation. */
function normalized(resource: Resource | undefined, nullLabels?: NullLabels): Resource | undefined {
  try {
    return (
      resource && normalize({ resource, origin: originNamed('an earlier manifest') }, { plainStatus: true, nullLabels })
    );
  } catch (error) {
    if (!(error instanceof StrakeError)) throw error;
    return undefined;
  }
}
