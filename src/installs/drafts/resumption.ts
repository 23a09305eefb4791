// Ending a pause or a hold lets the controller deploy whatever has come up meanwhile, so it is reviewed like an upgrade.

import { isApprovedBy, type PackageInstall } from '../../api/index.ts';
import { numberAt, StrakeError } from '../../base/index.ts';
import { choosePackageFor } from '../desired/as-user.ts';
import type { Install } from '../install.ts';
import { addSpecSecrets } from '../inventory.ts';
import { kinds } from '../kinds/table.ts';
import { type Halt, liftHalt, rehearseLifting } from '../objects/controls.ts';
import { isPaused } from '../objects/outcome.ts';
import type { ControlledObjects } from '../objects/target.ts';
import { controlOf } from '../operations.ts';
import type { DesiredState } from '../plan/desired-state.ts';
import { pausedWarning, withConsent } from './controlled.ts';
import type { Draft, DraftContext } from './draft.ts';

type Declaration = ControlledObjects['app' | 'packageInstall' | 'release'];

/** The install as it would be without that halt. It throws if it has none such, or the user may not end it. */
export async function resumptionDraft(context: DraftContext, install: Install, halt: Halt): Promise<Draft> {
  const { client, signal, sources } = context;
  const { target, object: live, isPaused: wasPaused, deploysNothing } = controlOf(install);
  const { title, uid } = install;
  if (halt === 'pause' ? !wasPaused : numberAt(live, 'spec', 'rollback', 'revision') === undefined) {
    throw new StrakeError(`the ${title} is not ${halt === 'pause' ? 'paused' : 'held'} any more`, { code: 'stale' });
  }
  const resumed = await rehearseLifting(client, target, halt, signal);
  if (halt === 'pause' && isPaused(resumed)) {
    throw new StrakeError(`the ${title} would stay paused: ${deploysNothing}`, {
      code: 'unsupported',
      waysOn: ['change that in its spec'],
    });
  }
  for (const name of [target.name, target.namespace]) sources.mask.allowName(name);
  await addSpecSecrets(sources.mask, install);
  const heldAt = resumed.spec.rollback?.revision;
  return {
    ...{ kind: target.kind, name: target.name, isNew: false },
    versionId: String(heldAt),
    replaces: [uid, live.metadata.generation, wasPaused],
    warnings: [
      ...(isPaused(resumed) ? [pausedWarning] : []),
      ...(heldAt === undefined ? [] : [`It stays held at revision ${heldAt}.`]),
    ],
    // The rehearsal has been through RBAC and admission control.
    checkAllowed: async () => {},
    desiredState: () => nextStateOf(context, install, resumed),
    write: (_, dataLoss) =>
      withConsent(context, { target, live, dataLoss }, (consent) => liftHalt(client, target, halt, consent, signal)),
  };
}

async function nextStateOf(context: DraftContext, install: Install, object: Declaration): Promise<DesiredState> {
  const { rollback } = object.spec;
  if (rollback) {
    if (install.hidden) throw new StrakeError(install.hidden, { code: 'unsupported' });
    const { app, input, policy = {} } = await install.rollbackOptions(rollback.revision);
    return { format: 'manifests', app, input, policy };
  }
  const { desiredStateOf } = kinds[install.summary.kind];
  if (!desiredStateOf) throw new Error(`the ${install.title} has no spec`);
  const version =
    'packageRef' in object.spec ? await keptVersionOf(context, install, object as PackageInstall) : undefined;
  return (await desiredStateOf(install.caller, object, { ...context, version })).desired;
}

/** The version that runs now, if the best on offer would wait for approval. */
async function keptVersionOf(context: DraftContext, install: Install, object: PackageInstall) {
  if (object.spec.upgradeApproval !== 'Manual') return undefined;
  const best = await choosePackageFor(context.client, object, install, context);
  return isApprovedBy(object, best) ? undefined : install.summary.version;
}
