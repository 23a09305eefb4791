import { StrakeError, wordWaysOn } from '../../base/index.ts';
import { findRecord } from '../../deploy/index.ts';
import {
  addNamedSecrets,
  commandFor,
  type Deployable,
  describeTarget,
  failureOf,
  findTarget,
  openSite,
  outcomeOf,
  type Reconciled,
  readTarget,
} from '../../installs/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { unlessOutOfReach } from '../../kube/index.ts';
import type { NamedApp, Obstacle } from '../named-app.ts';
import { mask } from '../output.ts';
import { stepNames } from '../views/run-progress.ts';
import { flagWording } from '../wording.ts';

/** The record of an App or a PackageInstall, in whichever cluster it lies, and what the controller says of it. */
export async function locateTarget(client: KubeClient, target: Deployable, signal: AbortSignal): Promise<NamedApp> {
  const object = await readTarget(client, target, signal);
  mask.addLater(() => addNamedSecrets(mask, client, object, signal));
  const obstacle = obstacleOf(target, object);
  const site = await openSite(client, { ...target, spec: object.spec }, signal);
  return { ...site, record: await findRecord(site.client, site.app, signal), obstacle };
}

type Name = { namespace: string; name: string };

/** The install of that name, else the App. Undefined too where the cluster has no such kinds, or will not say. */
async function targetNamed(
  client: KubeClient,
  { namespace, name }: Name,
  signal: AbortSignal,
): Promise<Deployable | undefined> {
  for (const kind of ['packageInstall', 'app'] as const) {
    const found = await findTarget(client, { kind, namespace, name }, signal).catch(unlessOutOfReach);
    if (found) return { kind, namespace, name };
  }
  return undefined;
}

export async function locateByName(client: KubeClient, name: Name, signal: AbortSignal): Promise<NamedApp | undefined> {
  const target = await targetNamed(client, name, signal);
  return target && locateTarget(client, target, signal);
}

/** For a command that changes CLI apps: throws if the name is that of something which the controller runs. */
export async function referToController(
  client: KubeClient,
  name: Name,
  verb: string,
  signal: AbortSignal,
): Promise<void> {
  const target = await targetNamed(client, name, signal);
  if (!target) return;
  throw new StrakeError(`the ${describeTarget(target)} is run by the controller`, {
    code: 'usage',
    waysOn: [commandFor(target, verb)],
  });
}

function obstacleOf(target: Deployable, object: Reconciled[Deployable['kind']]): Obstacle | undefined {
  const subject = describeTarget(target);
  const { progress, observedGeneration } = object.status ?? {};
  switch (outcomeOf(object)) {
    case 'failed': {
      const { message, details, waysOn } = failureOf(target, object);
      return { message, details, waysOn: wordWaysOn(waysOn, flagWording) };
    }
    case 'paused':
      return { message: `${subject} is paused or canceled`, details: [], waysOn: [commandFor(target, 'kick')] };
    case undefined: {
      const isSeen = observedGeneration === object.metadata.generation;
      const state = progress
        ? `is ${stepNames[progress.step]}`
        : isSeen
          ? 'is being reconciled'
          : 'waits for the controller';
      const details = progress?.waitingFor?.map(({ resource, cause }) => `${resource}: ${cause}`) ?? [];
      return { message: `${subject} ${state}`, details, waysOn: [commandFor(target, 'status')] };
    }
    default:
      return undefined;
  }
}
