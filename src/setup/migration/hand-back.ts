// Giving one install back to the old controller.

import { annotations, belongsToInstall, carvel, kappNamesOf, withWaysOn } from '../../api/index.ts';
import { clippedLines, type JsonObject, StrakeError, valueAt } from '../../base/index.ts';
import { findRecord, handToHelm, handToKapp, kappObjections, type StoredRecord } from '../../deploy/index.ts';
import { findNamesake, homeOf } from '../../installs/index.ts';
import type { KubeClient, ResourceType } from '../../kube/index.ts';
import { identityOf, type LiveObject, nameOf } from '../../manifest/index.ts';
import { servedTypes } from '../install/presence.ts';
import { amend, type Work } from '../install/work.ts';
import { type Finding, findingOf } from './findings.ts';
import { isApp, isOnHold, isRelease } from './installs.ts';
import type { Notes } from './journal.ts';
import { lostFields } from './schemas.ts';
import type { Stage } from './stage.ts';

export interface Homecoming {
  stage: Stage;
  notes: Notes;
}

/** Why the old controller must not simply go on with this install. */
export async function objectionsTo(object: LiveObject, { stage, notes }: Homecoming): Promise<Finding[]> {
  const definitions = stage.peers.flatMap(({ taken }) => taken);
  const lost = lostFields(definitions, object, "the old controller's");
  const held = await recordOf(object, stage);
  if (!held || !isApp(object)) return lost;
  const details = clippedLines(await kappObjections(held.client, held.record, notes.kapp, stage.run.signal), 20);
  if (details.length === 0) return lost;
  const waysOn = [
    'against the labels: annotate the manifests with kapp.k14s.io/disable-default-label-scoping-rules and kapp.k14s.io/disable-default-ownership-label-rules, and let Strake deploy that first',
    'pause it, and unpause it when that suits',
  ];
  return [
    ...lost,
    { blocks: !isOnHold(object), topic: 'restart', message: 'kapp cannot take it as it is', details, waysOn },
  ];
}

/** What the old controller would harm is paused first. `force` does that too with what cannot be handed back at all. */
export async function handBack(work: Work, object: LiveObject, homecoming: Homecoming, force: boolean): Promise<void> {
  const { signal } = work;
  const { stage, notes } = homecoming;
  try {
    const [objection] = await objectionsTo(object, homecoming);
    if (objection) await pause(work, object, objection.message);
    const held = await recordOf(object, stage);
    const names = Object.values(kappNamesOf(object.metadata));
    if (held && isApp(object)) await handToKapp(held.client, held.record, { names, notes: notes.kapp, signal });
    else if (held) await handToHelm(held.client, held.record, 'provider-helm', signal);
  } catch (error) {
    if (signal.aborted || !(error instanceof StrakeError)) throw error;
    const passOver = `add --force to leave ${nameOf(identityOf(object))} paused, and go on without it`;
    if (!force) throw withWaysOn(error, [...error.waysOn, passOver]);
    await pause(work, object, `it cannot be handed back: ${findingOf(error).message}`);
  }
  await amend(work, typeOf(object), object.metadata, { status: statusToLeave(object, notes) }, 'status');
}

function statusToLeave({ metadata, status }: LiveObject, { patches }: Notes): JsonObject {
  return {
    // kapp-controller waits out the sync period for a generation that it takes for seen.
    observedGeneration: null,
    // With another hash than its own, provider-helm would upgrade.
    patchesSha: valueAt(status, 'patchesSha') && patches[metadata.uid],
    // A later move must not take these for news of its own.
    ...{ revision: null, catalog: null, phase: null, failure: null },
  };
}

async function pause(work: Work, object: LiveObject, why: string): Promise<void> {
  work.onStep(`pausing ${nameOf(identityOf(object))}: ${why}`);
  const patch = isRelease(object)
    ? { metadata: { annotations: { [annotations.paused]: 'true' } } }
    : { spec: { paused: true } };
  if (isApp(object) && belongsToInstall(object)) await amend(work, carvel.packageInstall, object.metadata, patch);
  await amend(work, typeOf(object), object.metadata, patch);
}

function typeOf(object: LiveObject): ResourceType {
  const { group, kind } = identityOf(object);
  const type = servedTypes.find((served) => served.group === group && served.kind === kind);
  if (!type) throw new Error(`${kind} is no kind of the controller's`);
  return type;
}

/** Undefined where Strake has not deployed it, or has handed it back. */
async function recordOf(
  object: LiveObject,
  { siteOf, run: { signal } }: Stage,
): Promise<{ client: KubeClient; record: StoredRecord } | undefined> {
  if (!isApp(object) && !isRelease(object)) return undefined;
  const site = await siteOf(object).catch((error) => {
    // Whatever is wrong with its identity has kept Strake from deploying it, too.
    if (object.status?.revision !== undefined || !(error instanceof StrakeError) || signal.aborted) throw error;
  });
  if (!site) return undefined;
  const { client, namespace } = site;
  const app = { kind: isApp(object) ? 'app' : 'release', namespace, name: object.metadata.name } as const;
  const record = await findRecord(client, app, signal);
  return record && !(await findNamesake(client, app, homeOf(object), signal)) ? { client, record } : undefined;
}
