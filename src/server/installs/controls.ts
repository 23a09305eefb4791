import { StrakeError } from '../../base/index.ts';
import {
  approveUpgrade,
  holdAt,
  installOf,
  kick,
  pause,
  pendingUpgradeOf,
  planRollback,
  releaseHold,
  rollBackDirectly,
} from '../../installs/index.ts';
import { evaluatorsOf } from '../evaluators.ts';
import { readHistory } from './history.ts';
import {
  type Call,
  type CarvelInstall,
  describeInstall,
  type Install,
  isCarvel,
  isRelease,
  type ReleaseInstall,
} from './locate.ts';

/** One that the controller runs, and whose spec is its own. */
function controlled(install: Install): CarvelInstall | ReleaseInstall {
  const owner = install.kind === 'app' && installOf(install.object);
  if (owner) {
    throw new StrakeError(`the ${describeInstall(owner)} writes this App, and would undo the change`, {
      code: 'unsupported',
      waysOn: ['make the change on that install'],
    });
  }
  if (isCarvel(install) || isRelease(install)) return install;
  throw new StrakeError(`no controller runs the ${describeInstall(install)}`, {
    code: 'unsupported',
    waysOn: install.kind === 'helm' ? ['take it over first'] : [],
  });
}

export function pauseInstall({ client, signal }: Call, install: Install): Promise<void> {
  return pause(client, controlled(install), signal);
}

/** Starts a run now, and ends a pause. */
export function reconcileInstall({ client, signal }: Call, install: Install): Promise<void> {
  if (isRelease(install) && install.object.spec.managementPolicies?.length === 0) {
    throw new StrakeError('this Release is paused by its empty spec.managementPolicies', {
      code: 'unsupported',
      waysOn: ['list there what the controller may do'],
    });
  }
  return kick(client, controlled(install), signal);
}

export function endHold({ client, signal }: Call, install: Install): Promise<void> {
  return releaseHold(client, controlled(install), signal);
}

/** The controller is asked to hold its installs at the revision. A CLI app is deployed with the user's own rights. */
export async function rollBack(call: Call, given: Install, revision: number): Promise<void> {
  const { client, signal } = call;
  const entry = (await readHistory(call, given)).find(({ number }) => number === revision);
  if (!entry?.isKept) {
    throw new StrakeError(`the ${describeInstall(given)} has no revision ${revision} to roll back to`, {
      code: 'not-found',
    });
  }
  if (given.kind === 'cli') {
    const { app, release } = given;
    await rollBackDirectly(client, {
      app,
      release,
      to: revision,
      policy: { wait: false },
      evaluators: evaluatorsOf({ client, signal }),
      signal,
    });
    return;
  }
  const target = controlled(given);
  const plan = isCarvel(target)
    ? await planRollback(client, target, revision, signal)
    : { target, revision: { number: revision } };
  await holdAt(client, plan, signal);
}

/** `id` is that of the upgrade which was reviewed. */
export async function approve({ client, signal }: Call, install: Install, id: string): Promise<void> {
  if (install.kind !== 'packageInstall') throw new StrakeError('only a package waits for approval', { code: 'usage' });
  const pending = pendingUpgradeOf(install, install.object);
  if (pending.id !== id) {
    throw new StrakeError(`another upgrade, to ${pending.version}, has taken the place of the one that was reviewed`, {
      code: 'conflict',
      waysOn: ['review that one'],
    });
  }
  await approveUpgrade(client, install, id, signal);
}
