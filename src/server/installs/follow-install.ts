import { StrakeError } from '../../base/index.ts';
import { headName } from '../../deploy/index.ts';
import {
  type Caller,
  findInstall,
  type Install,
  inventoryOf,
  kinds,
  type LiveHealth,
  rightsLacking,
  rightsTo,
} from '../../installs/index.ts';
import { builtin } from '../../kube/index.ts';
import type { Send } from '../http/stream.ts';
import type { Outage } from '../wire.ts';
import { readContents } from './contents.ts';
import { basisOf } from './health-watch.ts';
import { KnownSecrets } from './known-secrets.ts';
import { Mirror, outageAfter, type Viewer } from './mirror.ts';
import { Offers } from './offers.ts';
import { overviewOf } from './overview.ts';
import { Refresher } from './refresh.ts';
import { Surroundings } from './surroundings.ts';
import type { Contents, InstallRef, InstallView } from './wire.ts';

/** For what no watch tells of: an operator's work, or an object that may be read but not watched. */
const lookAgainMs = 10_000;

type Update = Send<Partial<InstallView>>;

/** Sends each part of an install's page, and again whenever that part changes. */
export async function followInstall(given: Caller, ref: InstallRef, send: Update): Promise<void> {
  const ended = new AbortController();
  const signal = AbortSignal.any([given.signal, ended.signal]);
  const caller = { ...given, signal };
  const { client } = caller;
  const update = changedOnly(send);
  // The top of the page does not wait for a look at thousands of objects.
  const top = new Refresher(client, signal);
  const rest = new Refresher(client, signal);
  const news = new Refresher(client, signal);
  const onChange = () => {
    top.viewer.onChange();
    rest.viewer.onChange();
  };
  const subject = watchSubject({ ...top.viewer, onChange }, ref);
  const offers = new Offers(top.viewer, { namespace: ref.namespace });
  const surroundings = new Surroundings(rest.viewer, news.viewer);
  const secrets = new KnownSecrets();
  let may: InstallView['may'] | undefined;
  let seen: { basis?: string; health?: LiveHealth } = {};
  let outage: Outage | undefined;
  const timer = setInterval(() => {
    may = undefined;
    onChange();
  }, lookAgainMs);

  const showOutage = (news: Outage) => {
    outage = outageAfter(outage ?? news, news.cause);
    return update({ unreachable: outage });
  };

  const showTop = async () => {
    if (subject.unreachable) return showOutage(subject.unreachable);
    const [install, rights] = await Promise.all([findInstall(caller, ref), may ?? rightsOn(caller, ref)]);
    may = rights;
    outage = undefined;
    const health = install && basisOf(install.summary) === seen.basis ? seen.health : undefined;
    await update({ overview: install ? await overviewOf(install, offers, health) : null, may, unreachable: null });
  };
  const showRest = async () => {
    if (subject.unreachable) return;
    surroundings.beginLook();
    const install = await findInstall(caller, ref);
    const { contents, health } = await look(caller, install, surroundings, secrets);
    const before = JSON.stringify(seen);
    seen = { basis: install && basisOf(install.summary), health };
    if (JSON.stringify(seen) !== before) top.viewer.onChange();
    await update({ contents });
  };
  const unlessUnreachable = (show: () => Promise<void>) => () =>
    show().catch((error) => {
      if (!(error instanceof StrakeError && error.code === 'unavailable')) throw error;
      return showOutage(outageAfter(undefined, error.message));
    });
  try {
    await Promise.all([
      top.run(unlessUnreachable(showTop)),
      rest.run(unlessUnreachable(showRest)),
      news.run(() => update({ events: surroundings.events })),
    ]);
  } finally {
    clearInterval(timer);
    ended.abort();
  }
}

function changedOnly(send: Update): Update {
  const sent = new Map<string, string>();
  return async (parts) => {
    const changed = Object.entries(parts).filter(([name, part]) => {
      if (part === undefined) return false;
      const [before, now] = [sent.get(name), JSON.stringify(part)];
      sent.set(name, now);
      return now !== before;
    });
    if (changed.length > 0) await send(Object.fromEntries(changed));
  };
}

/** The install's own object, and its record. */
function watchSubject(viewer: Viewer, ref: InstallRef): Mirror<true> {
  const { namespace, name } = ref;
  const { source, recordKind } = kinds[ref.kind];
  const options = { namespace, metadataOnly: true, project: () => true as const };
  if (recordKind) {
    const fieldSelector = `metadata.name=${headName({ kind: recordKind, namespace, name })}`;
    new Mirror(viewer, builtin.configMap, { ...options, fieldSelector });
  }
  return new Mirror(viewer, source.type, { ...options, labels: source.labels, ...source.select(ref) });
}

async function look(
  caller: Caller,
  install: Install | undefined,
  surroundings: Surroundings,
  secrets: KnownSecrets,
): Promise<{ contents: Contents; health?: LiveHealth }> {
  const own = install?.controlled?.object;
  const nothing = (gap: string | undefined) => {
    surroundings.endLook(own);
    return { contents: { resources: [], causes: [], addresses: [], gaps: gap ? [gap] : [] } };
  };
  try {
    const inventory = install && (await inventoryOf(install));
    if (!inventory) return nothing(install?.hidden);
    const mask = await secrets.maskFor(install, inventory.record);
    const { objects, ...found } = await readContents(caller, inventory, mask);
    surroundings.endLook(own, inventory.record, objects, mask);
    return found;
  } catch (error) {
    // A manifest or a rule that cannot be read must not take the page, and its Delete, away.
    if (error instanceof StrakeError && error.code !== 'unavailable' && error.code !== 'unauthorized')
      return nothing(error.message);
    throw error;
  }
}

async function rightsOn({ client, signal }: Caller, ref: InstallRef): Promise<InstallView['may']> {
  const {
    source: { type },
    recordKind,
  } = kinds[ref.kind];
  const namespace = type.namespaced ? ref.namespace : '';
  const wanted = recordKind
    ? rightsTo(['patch', 'delete'], type, namespace, ref.name)
    : rightsTo(['update', 'delete'], type, namespace);
  const lacking = await rightsLacking(client, wanted, signal);
  return {
    change: lacking.every(({ verb }) => verb === 'delete'),
    delete: lacking.every(({ verb }) => verb !== 'delete'),
  };
}
