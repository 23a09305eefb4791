// From a name to an install, and from a namespace to all of its installs.
import { groupBy, mapConcurrently, StrakeError } from '../base/index.ts';
import { type AppRecord, checkAppName, type Evaluators, stampedBy } from '../deploy/index.ts';
import { decodeRecord, type HelmRecord, predecessorOf, secretNameOf } from '../helm/index.ts';
import { builtin, hasStatus } from '../kube/index.ts';
import type { LiveObject } from '../manifest/index.ts';
import type { Caller, Install, Source } from './install.ts';
import { recordMadeUpFrom, withLiveHealth } from './inventory.ts';
import { chartSummaryOf } from './kinds/helm-records.ts';
import { installKinds, kinds } from './kinds/table.ts';
import {
  type ChartSummary,
  combine,
  type InstallKind,
  type InstallRef,
  type InstallSummary,
  type Listing,
} from './summary.ts';

export function findInstall(caller: Caller, ref: InstallRef): Promise<Install | undefined> {
  return kinds[ref.kind].find(caller, ref);
}

export async function readInstall(caller: Caller, ref: InstallRef): Promise<Install> {
  const install = await findInstall(caller, ref);
  if (!install) throw noSuchInstall(ref);
  return install;
}

export type InstallName = Omit<InstallRef, 'kind'> & { kind?: InstallKind };

export function noSuchInstall({ kind = 'cli', namespace, name }: InstallName): StrakeError {
  return new StrakeError(`there is no ${kinds[kind].noun} ${namespace}/${name}`, {
    code: 'not-found',
    waysOn: ['strake list -A shows the apps of all namespaces; -n names one'],
  });
}

/** The one install of that name, of whichever kind the caller may see. It throws if there are several. */
export async function findInstallNamed(caller: Caller, name: InstallName): Promise<Install | undefined> {
  checkAppName(name.name);
  if (name.kind) return findInstall(caller, { ...name, kind: name.kind });

  let refusal: unknown;
  const all = await Promise.all(
    installKinds.map((kind) =>
      findInstall(caller, { ...name, kind }).catch((error) => {
        // A damaged record must not hide the App or the Release that writes it.
        const isDamaged =
          kind === 'record' && error instanceof StrakeError && ['invalid', 'unsupported'].includes(error.code);
        if (!isForbidden(error) && !isDamaged) throw error;
        // Everything that Strake deploys has a record, so without a look at those "there is none" would be a guess.
        if (kinds[kind].source === kinds.cli.source) refusal = error;
        return undefined;
      }),
    ),
  );
  const found = combine(
    all.filter((install) => install !== undefined),
    () => undefined,
  );
  const [install, ...others] = found.filter((one) => !found.some((other) => isDeployedBy(one, other)));
  if (!install && refusal) throw refusal;
  if (!install || others.length === 0) return install;
  throw new StrakeError(`${others.length + 1} installs in ${name.namespace} are named ${name.name}`, {
    code: 'usage',
    waysOn: [install, ...others].map(({ summary, title }) => `for the ${title}, add --kind ${summary.kind}`),
  });
}

/** The cluster-scoped install of that name, in whichever namespace it counts as lying. */
export async function findClusterScoped(
  { client, signal }: Caller,
  { name, kind }: Omit<InstallName, 'namespace'>,
): Promise<InstallSummary | undefined> {
  for (const [{ type, listingOf }, listed] of installSources()) {
    if (type.namespaced || (kind && !listed.includes(kind))) continue;
    const object = await client.get(type, { name }, { signal }).catch((error) => {
      if (!hasStatus(error, 404) && !isForbidden(error)) throw error;
    });
    if (object) return listingOf(object)?.summary;
  }
  return undefined;
}

/** An App is often deployed as an app of the same name. The name then means the outer one, which holds the other. */
function isDeployedBy({ controlled }: Install, { record, controlled: isControlled }: Install): boolean {
  return Boolean(controlled && record && !isControlled && stampedBy(controlled.object)?.id === record.head.id);
}

function isForbidden(error: unknown): boolean {
  return error instanceof StrakeError && error.code === 'forbidden';
}

/** The sources of all kinds, each once, with the kinds that are listed from it. */
export function installSources(): Map<Source, InstallKind[]> {
  return groupBy(installKinds, (kind) => kinds[kind].source);
}

export interface InstallList {
  listings: (Listing & { object: LiveObject })[];
  /** The kinds that the caller may not list. */
  forbidden: InstallKind[];
}

/** Of all namespaces, unless one is given. The states are what objects and records say: see `liveSummaryOf`. */
export async function listInstalls(caller: Caller, namespace?: string): Promise<InstallList> {
  const { client, signal } = caller;
  const forbidden: InstallKind[] = [];
  let refusal: unknown;
  const lists = [...installSources()].map(async ([source, listed]) => {
    const { type, labels, metadataOnly } = source;
    const options = { namespace: type.namespaced ? namespace : undefined, labels, metadataOnly, signal };
    const objects = await client.list(type, options).catch((error) => {
      if (isForbidden(error)) {
        forbidden.push(...listed);
        if (source === kinds.cli.source) refusal = error;
      } else if (!hasStatus(error, 404)) throw error;
      return [];
    });
    return objects.flatMap((object) => {
      const listing = source.listingOf(object);
      return listing && (!namespace || listing.summary.namespace === namespace) ? { ...listing, object } : [];
    });
  });
  const all = (await Promise.all(lists)).flat();
  if (refusal && all.length === 0) throw refusal;

  const charts = new Map<Listing, ChartSummary | undefined>();
  combine(all, (secret) => void charts.set(secret, undefined));
  await mapConcurrently([...charts.keys()], 8, async (secret) => {
    const helm = await readHelmSecret(caller, secret);
    charts.set(secret, helm && chartSummaryOf(helm));
  });
  const listings = combine(all, (secret) => charts.get(secret));
  const { compare } = new Intl.Collator('en', { numeric: true });
  listings.sort(({ summary: a }, { summary: b }) => compare(a.namespace, b.namespace) || compare(a.name, b.name));
  return { listings, forbidden };
}

/** A listed install with the health of its objects. One that cannot be read says why, and hides no other. */
export async function liveSummaryOf(
  caller: Caller,
  summary: InstallSummary,
  evaluators: Evaluators,
): Promise<InstallSummary> {
  // A controller reports on its installs, but one that has restarted knows nothing of those that are paused.
  if (kinds[summary.kind].recordKind && !summary.paused) return summary;
  try {
    const install = await findInstall(caller, summary);
    return install ? await withLiveHealth(install, evaluators) : summary;
  } catch (error) {
    if (!(error instanceof StrakeError) || caller.signal.aborted) throw error;
    return { ...summary, state: error.code === 'invalid' ? 'failed' : summary.state, cause: error.message };
  }
}

/** What a list needs of one of Helm's Secrets. */
export interface ListedRelease {
  chart: ChartSummary;
  /** Absent where the manifest cannot be read. */
  record?: AppRecord;
}

export async function readListedRelease(caller: Caller, listing: Listing): Promise<ListedRelease | undefined> {
  const { namespace, name } = listing.summary;
  const helm = await readHelmSecret(caller, listing);
  if (!helm) return undefined;
  const makeUp = async () => recordMadeUpFrom(caller, { kind: 'cli', namespace, name }, predecessorOf([helm], helm));
  return { chart: chartSummaryOf(helm), record: await makeUp().catch(unlessUnreadable(caller)) };
}

async function readHelmSecret(caller: Caller, { release, helmRevision }: Listing): Promise<HelmRecord | undefined> {
  if (!release || !helmRevision) return undefined;
  return caller.client
    .get(builtin.secret, secretNameOf(release, helmRevision.version), { signal: caller.signal })
    .then((secret) => secret && decodeRecord(secret))
    .catch(unlessUnreadable(caller));
}

/** A row does without what is gone or damaged, and a look at the install says what is wrong. */
function unlessUnreadable({ signal }: Caller): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof StrakeError && !signal.aborted) return undefined;
    throw error;
  };
}
