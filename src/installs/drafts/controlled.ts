// Drafts of the installs that the controller runs.

import { annotations, carvel, helmKinds, isReleasePaused, type PackageInstall, packageIdOf } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import { isLowerVersion } from '../../catalog/index.ts';
import { builtin } from '../../kube/index.ts';
import type { Key, LiveObject, Resource } from '../../manifest/index.ts';
import { isNewer } from '../../sources/index.ts';
import { desiredStateOfPackageInstall } from '../desired/as-user.ts';
import { desiredStateThroughConfig } from '../kinds/release.ts';
import type { Holdable } from '../objects/controls.ts';
import { awaitOutcome } from '../objects/follow.ts';
import { isRemote, siteIn } from '../objects/site.ts';
import { patchTarget } from '../objects/target.ts';
import type { AccessPlan } from '../packages/access.ts';
import { applyPackageInstall, tidyPackageInstall } from '../packages/apply.ts';
import { draftPackageInstall, type PackageInstallDraft } from '../packages/draft.ts';
import { hasInlineValues } from '../packages/editable-values.ts';
import {
  applyRelease,
  type ChartAddress,
  desiredStateOfDraft,
  draftRelease,
  type ReleaseDraft,
} from '../packages/release-draft.ts';
import { writeSecret } from '../packages/secrets.ts';
import { checkWritable, type Draft, type DraftContext, type DraftRequest } from './draft.ts';

const tidyTimeoutMs = 30 * 60_000;

export const pausedWarning = 'It is paused, so nothing changes until it is resumed.';
const heldWarning = 'This ends the rollback that holds it.';

export interface PackageChoice {
  refName: string;
  /** The one that the constraint comes to. */
  version: string;
  prereleases: boolean;
  /** The install that is upgraded, and whether it has values in a Secret of its own. */
  present?: { live: PackageInstall; hasValues: boolean };
}

/** The request's values must have been checked against the package's schema. */
export async function packageInstallDraft(
  context: DraftContext,
  request: DraftRequest,
  { refName, version, prereleases, present }: PackageChoice,
): Promise<Draft> {
  const { client, namespace, signal } = context;
  const { live, hasValues } = present ?? {};
  const target = { kind: 'packageInstall', namespace, name: request.name } as const;
  const last = live?.status?.lastAttemptedVersion;
  const downgradeFrom = last && isLowerVersion(version, last) ? last : undefined;
  const change = {
    ...{ refName, prereleases },
    constraints: request.constraint,
    serviceAccountName: request.serviceAccount,
    values: request.values || hasValues ? request.values : undefined,
    upgradeApproval: request.approval === (live?.spec.upgradeApproval ?? 'Automatic') ? undefined : request.approval,
    existing: request.adopt ? ('adopt' as const) : undefined,
    allowDowngrade: downgradeFrom !== undefined,
  };
  const draft = await draftPackageInstall(client, target, change, signal, async () => {});
  const { spec } = draft.install;
  const approves =
    live && spec.upgradeApproval === 'Manual' && (live.status?.version !== version || live.status.pendingUpgrade);
  return {
    ...{ kind: target.kind, name: target.name, isNew: !live, downgradeFrom },
    versionId: packageIdOf(draft.package),
    replaces: await versionsOf(context, live, draft.secrets),
    serviceAccount: accountOf(spec.serviceAccountName, request, !live),
    warnings: [
      ...(spec.paused ? [pausedWarning] : []),
      ...(spec.rollback ? [heldWarning] : []),
      ...(approves ? [`New versions wait for approval. This approves ${version}.`] : []),
    ],
    async checkAllowed() {
      await checkWritable(context, carvel.packageInstall, draft.install, !live, draft.change);
      for (const secret of draft.secrets) await writeSecret(client, target, secret, signal, { dryRun: true });
    },
    async desiredState() {
      if (isRemote(spec)) {
        throw new StrakeError('it deploys to another cluster, through a kubeconfig that is not yours', {
          code: 'unsupported',
          waysOn: ['strake package installed diff can use that kubeconfig'],
        });
      }
      const site = siteIn(client, { ...target, spec });
      return desiredStateOfPackageInstall(client, draft, site, { ...context, unwritten: draft.secrets });
    },
    write: (access, dataLoss) =>
      withConsent(context, { target, live, dataLoss }, (consent) =>
        writePackageInstall(context, draft, access, consent),
      ),
  };
}

async function writePackageInstall(
  { client, signal }: DraftContext,
  draft: PackageInstallDraft,
  access: AccessPlan | undefined,
  consent: Record<string, string>,
): Promise<void> {
  const { target, live, install, change } = draft;
  // The user has just reviewed this very Package. If it waited, the new values would reach the version before it.
  const isManual = live && install.spec.upgradeApproval === 'Manual';
  const approval = isManual && { [annotations.approved]: packageIdOf(draft.package) };
  const metadata = { annotations: { ...change.metadata.annotations, ...approval, ...consent } };
  const plan = { ...draft, access, change: { metadata, spec: { ...change.spec, rollback: null } } };
  await applyPackageInstall(client, plan, signal);
  if (!live) return;

  const tidying = { signal: AbortSignal.timeout(tidyTimeoutMs) };
  awaitOutcome(client, target, tidying)
    .then((settled) => tidyPackageInstall(client, plan, settled, tidying))
    // The install's status shows a failure. Rights that are not taken back now go with the next upgrade that succeeds.
    .catch(() => {});
}

export interface ChartChoice {
  kind: ReleaseDraft['target']['kind'];
  /** Absent for an upgrade, which keeps its own. */
  address?: ChartAddress;
  /** The one that the constraint comes to. */
  version: string;
}

export async function releaseDraft(
  context: DraftContext,
  request: DraftRequest,
  { kind, address, version }: ChartChoice,
): Promise<Draft> {
  const { client, namespace, signal } = context;
  const { name, constraint, values, serviceAccount: serviceAccountName, adopt: takeOwnership } = request;
  const change = { address, constraint, values, serviceAccountName, takeOwnership };
  const draft = await draftRelease(client, { kind, namespace, name }, change, signal);
  const { target, live, release, valuesSecret } = draft;
  const installed = live?.status?.atProvider?.version;
  const unwritten = valuesSecret ? [valuesSecret.after] : [];
  return {
    ...{ kind, name, isNew: !live, versionId: version },
    // A Release is paused by an annotation, which its generation does not count.
    replaces: [await versionsOf(context, live, unwritten), isReleasePaused(release)],
    downgradeFrom: installed && isNewer(installed, version) ? installed : undefined,
    serviceAccount: accountOf(release.spec.serviceAccountName, request, !live),
    warnings: [
      ...(isReleasePaused(release) ? [pausedWarning] : []),
      ...(live?.spec.rollback ? [heldWarning] : []),
      ...(hasInlineValues(release.spec.forProvider)
        ? ['This Release has its values in its spec, where whoever may view it can read them, and no comment is kept.']
        : []),
    ],
    async checkAllowed() {
      await checkWritable(context, helmKinds[kind], release, !live);
      for (const secret of unwritten) await writeSecret(client, target, secret, signal, { dryRun: true });
    },
    async desiredState() {
      if (release.spec.serviceAccountName) return desiredStateOfDraft(client, draft, context);
      // This throws where the provider config leads to another cluster.
      return (await desiredStateThroughConfig({ client, signal }, release, { ...context, unwritten })).desired;
    },
    write: (access, dataLoss) =>
      withConsent(context, { target, live, dataLoss }, (consent) =>
        applyRelease(client, { ...draft, access, annotations: { ...draft.annotations, ...consent } }, signal),
      ),
  };
}

/** A plan shows someone else's change only once the controller has deployed it. These versions show it at once. */
async function versionsOf(
  { client, namespace, signal }: DraftContext,
  live: LiveObject | undefined,
  secrets: readonly Resource[],
): Promise<unknown> {
  const stored = secrets.map(({ metadata: { name = '' } }) =>
    client.get(builtin.secret, { namespace, name }, { metadataOnly: true, signal }),
  );
  const versions = (await Promise.all(stored)).map((secret) => secret?.metadata.resourceVersion);
  return [live?.metadata.uid, live?.metadata.generation, versions];
}

interface DataLoss {
  target: Holdable;
  live: LiveObject | undefined;
  dataLoss: readonly Key[];
}

/** Writes an install with consent to the loss of just that data, and takes the consent back once its run has succeeded. */
export async function withConsent(
  { client }: DraftContext,
  { target, live, dataLoss }: DataLoss,
  write: (annotations: Record<string, string>) => Promise<void>,
): Promise<void> {
  const { allowDataLoss } = annotations;
  if (dataLoss.length === 0 || live?.metadata.annotations?.[allowDataLoss] === 'true') return write({});
  await write({ [allowDataLoss]: dataLoss.join(',') });

  const signal = AbortSignal.timeout(tidyTimeoutMs);
  const withdrawal = { metadata: { annotations: { [allowDataLoss]: null } } };
  awaitOutcome(client, target, { signal })
    .then(async ({ outcome }) => outcome === 'succeeded' && (await patchTarget(client, target, withdrawal, signal)))
    // The install's status shows a failure. A consent that stays covers no other data.
    .catch(() => {});
}

function accountOf(name: string | undefined, request: DraftRequest, isNewInstall: boolean): Draft['serviceAccount'] {
  return name ? { name, isNew: isNewInstall && !request.serviceAccount } : undefined;
}
