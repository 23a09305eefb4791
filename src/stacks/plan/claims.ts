// What the plans of one target mean for each other. Pure.
import { groupBy } from '../../base/index.ts';
import { type Change, isCrd } from '../../deploy/index.ts';
import { type Key, keyOf, parseKey } from '../../manifest/index.ts';
import { addNeed } from '../schedule.ts';

/** One app's part in a cluster. */
export interface Footprint {
  name: string;
  /** Of its record. */
  namespace: string;
  /** The objects that are, or are to be, its own. */
  claims: readonly Key[];
  changes: readonly Change[];
}

const isNamespace = (key: Key) => key.startsWith('/Namespace/');
const namespaceKey = (name: string) => keyOf({ group: '', kind: 'Namespace', namespace: '', name });

/** The objects that more than one app claims, with those apps. A Namespace is shared, and so is no cause for a quarrel. */
export function contestedClaims<App extends Pick<Footprint, 'claims'>>(apps: readonly App[]): Map<Key, App[]> {
  const claims = apps.flatMap((app) => app.claims.filter((key) => !isNamespace(key)).map((key) => ({ key, app })));
  const contested = [...groupBy(claims, ({ key }) => key)].filter(([, all]) => all.length > 1);
  return new Map(contested.map(([key, all]) => [key, all.map(({ app }) => app)]));
}

function namespacesOf({ namespace, claims }: Footprint): Set<Key> {
  const own = claims.filter(isNamespace);
  return new Set([...own, ...[namespace, ...claims.map((key) => parseKey(key).namespace)].map(namespaceKey)]);
}

/**
 * Adds the needs that the file does not state: an app goes after the one that makes a namespace of its objects, and after
 * one that takes over an object which it would delete. It gives the namespaces whose manifest would come too late, since
 * its app needs one that lives there.
 */
export function orderByFootprints(
  apps: readonly (Footprint & { needs: string[] })[],
): { late: Key; of: string; user: string }[] {
  const creates = (app: Footprint, key: Key) => app.changes.some((one) => one.key === key && one.action === 'create');
  const makers = new Map<Key, Footprint>();
  for (const app of apps.toReversed())
    if (creates(app, namespaceKey(app.namespace))) makers.set(namespaceKey(app.namespace), app);
  const claimants = new Map(apps.toReversed().flatMap((app) => app.claims.map((key) => [key, app] as const)));
  for (const [key, app] of claimants) if (isNamespace(key) && creates(app, key)) makers.set(key, app);

  return apps.flatMap((app) => {
    for (const { key, action } of app.changes) {
      const heir = action === 'delete' ? claimants.get(key) : undefined;
      if (heir) addNeed(apps, app.name, heir.name);
    }
    return [...namespacesOf(app)].flatMap((key) => {
      const maker = makers.get(key);
      const hasManifest = maker !== undefined && claimants.get(key) === maker;
      // An app makes its own namespace, unless another has a manifest for it.
      if (!maker || maker === app || (!hasManifest && key === namespaceKey(app.namespace))) return [];
      return addNeed(apps, app.name, maker.name) || !hasManifest ? [] : { late: key, of: maker.name, user: app.name };
    });
  });
}

/** For a deletion, which goes in reverse: an app needs the one that owns a namespace of its objects. */
export function orderByNamespaces(apps: readonly (Footprint & { needs: string[] })[]): void {
  const owners = new Map(apps.flatMap((app) => app.claims.filter(isNamespace).map((key) => [key, app.name] as const)));
  for (const app of apps) for (const key of namespacesOf(app)) addNeed(apps, app.name, owners.get(key) ?? '');
}

/** The objects that the plans of several apps write. Whichever comes later may find nothing left to do. */
export function sharedKeys(apps: readonly Pick<Footprint, 'changes'>[]): Set<Key> {
  const keys = apps.flatMap(({ changes }) => [...new Set(changes.map(({ key }) => key))]);
  return new Set([...groupBy(keys, (key) => key)].flatMap(([key, all]) => (all.length > 1 ? key : [])));
}

/** Whether a run's changes are among those that were approved, with nothing more replaced and no more data lost. */
export function isCovered(changes: readonly Change[], approved: readonly Change[]): boolean {
  const byKey = groupBy(approved, ({ key }) => key);
  return changes.every(
    (change) => change.action === 'release' || byKey.get(change.key)?.some((known) => covers(known, change)),
  );
}

function covers(known: Change, { key, action, replaces, data = [] }: Change): boolean {
  // A Namespace or a CRD is announced as left standing while another app of the run still has objects in it.
  const hasEmptied = known.action === 'release' && action === 'delete' && (isNamespace(key) || isCrd(parseKey(key)));
  const isSameAct = known.action === action || hasEmptied;
  return isSameAct && (known.replaces || !replaces) && data.every((lost) => known.data?.includes(lost));
}
