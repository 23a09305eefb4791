import { failureOf, failureText, type PendingUpgrade, statusLimits } from '../../../api/index.ts';
import { clipped, StrakeError } from '../../../base/index.ts';
import { findRecord, observeApp, type RunCallbacks } from '../../../deploy/index.ts';
import {
  type DesiredManifests,
  describeNewGrants,
  describeRights,
  evaluatorsFor,
  inTheirNamespaces,
  planForController,
  rightsBeyond,
  rightsLacking,
  rightsNeeded,
} from '../../../installs/index.ts';
import type { KubeClient } from '../../../kube/index.ts';
import { type Key, nameOf, parseKey } from '../../../manifest/index.ts';
import { diffText } from '../../installation/index.ts';
import type { ReconcileRun } from '../../runtime/index.ts';

export type UpgradePreview = Omit<PendingUpgrade, 'id' | 'version' | 'since'>;

const longestDiff = 32 * 1024;
const longestLine = 300;

/** What deploying a rendered version would do, as the install's own identity sees it. Nothing is written. */
export async function previewOf(
  resolve: () => Promise<{ client: KubeClient; desired: DesiredManifests }>,
  run: ReconcileRun,
): Promise<UpgradePreview> {
  const { signal, mask } = run;
  const callbacks = { signal, mask, evaluators: evaluatorsFor(run) };
  const preview: UpgradePreview = {};
  const bounded = (lines: readonly string[]) => {
    if (lines.length > statusLimits.reviewed) preview.truncated = true;
    return lines.length > 0
      ? lines.slice(0, statusLimits.reviewed).map((line) => clipped(line, longestLine))
      : undefined;
  };
  try {
    const { client, desired } = await resolve();
    // Rights come first: where some are missing, there may be no diff to be had.
    const { granted, missing } = await rightsOf(client, desired, callbacks);
    Object.assign(preview, { newRights: bounded(granted), missingRights: bounded(missing) });

    const plan = await planForController(client, desired, callbacks);
    const [diffs, digest] = await Promise.all([plan.diff(), plan.digest()]);
    preview.digest = digest;
    const having = (...actions: string[]) => diffs.filter(({ action }) => actions.includes(action));
    const deleted = diffs.filter(({ action, replaces }) => action === 'delete' || replaces);
    const text = diffText(diffs);
    preview.changes = {
      create: having('create').length,
      update: having('update', 'adopt').length,
      delete: having('delete').length,
    };
    preview.deletions = bounded(
      deleted.map(({ key, replaces }) => nameOf(parseKey(key)) + (replaces ? ' (made anew)' : '')),
    );
    const { allowDataLoss = [] } = desired.policy;
    const mayGo = (key: Key) => (typeof allowDataLoss === 'boolean' ? allowDataLoss : allowDataLoss.includes(key));
    const lost = new Set(diffs.flatMap(({ data = [] }) => data).filter((key) => !mayGo(key)));
    preview.dataLoss = bounded(Array.from(lost, (key) => nameOf(parseKey(key))));
    preview.diff = clipped(text, longestDiff);
    if (text.length > longestDiff) preview.truncated = true;
  } catch (error) {
    if (signal.aborted || !(error instanceof StrakeError)) throw error;
    preview.error = failureText(failureOf(mask.error(error)));
  }
  return preview;
}

async function rightsOf(client: KubeClient, { app, input }: DesiredManifests, { signal, evaluators }: RunCallbacks) {
  const { placement, manifests } = input;
  const [discovery, record] = await Promise.all([
    client.discover({ fresh: true, signal }),
    findRecord(client, app, signal),
  ]);
  const members = record ? (await observeApp(client, record, { signal, evaluators })).members : [];
  const before = members.flatMap((member) => (member.state === 'present' ? member.live : []));
  const context = { discovery, recordNamespace: app.namespace };
  const after = inTheirNamespaces(
    manifests.map(({ resource }) => resource),
    { ...context, placement },
  );
  const further = rightsBeyond(rightsNeeded(after, context), rightsNeeded(before, context));
  return {
    granted: describeNewGrants(before, after),
    missing: describeRights(await rightsLacking(client, further, signal)),
  };
}
