// `deploy --plan`.
import { StrakeError } from '../base/index.ts';
import { asksForLogs, describeApp, staleError } from '../deploy/index.ts';
import { applySavedPlan, checkSavedPlan, readPlanFile, type SavedPlan } from '../installs/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { originNamed } from '../manifest/index.ts';
import type { DeployFlags } from './deploy-flags.ts';
import { evaluators } from './evaluators.ts';
import { usage } from './flags.ts';
import { mask } from './output.ts';
import type { PlanFlags } from './plan-flags.ts';
import type { PreparedDeploy } from './run-app.ts';
import { runPolicyOf } from './run-flags.ts';
import { showPlan } from './show-diff.ts';

type Flags = DeployFlags & PlanFlags & { plan: string };

export async function prepareSaved(client: KubeClient, flags: Flags, signal: AbortSignal): Promise<PreparedDeploy> {
  const [only] = (await readPlanFile(flags.plan, 'app')).apps;
  if (!only) throw new StrakeError('this plan holds no app', { code: 'invalid', at: { file: flags.plan } });
  refuseMismatch(only.plan, flags);
  const saved = withWaitsOf(flags, only.plan);
  const { app } = saved;
  if (flags.expect !== undefined) {
    // The file's own word does not count: whoever can change the file can change that too.
    const { progress, proposal } = await checkSavedPlan(client, saved, { signal, mask, evaluators });
    const digest = progress === 'new' && proposal ? await proposal.digest() : saved.snapshot.digest;
    if (digest !== flags.expect) throw staleError(app, [`its digest is ${digest}, not ${flags.expect}`]);
  }
  const origin = originNamed(flags.plan);
  return {
    app,
    release: saved.format === 'chart' ? saved.release : undefined,
    asksForLogs: saved.format === 'manifests' && saved.resources.some((resource) => asksForLogs({ resource, origin })),
    async show(callbacks) {
      const { proposal } = await checkSavedPlan(client, saved, callbacks);
      if (!proposal) throw staleError(app, ['it has been applied already']);
      return showPlan(client, app, proposal, flags);
    },
    run: (callbacks) => applySavedPlan(client, saved, callbacks),
  };
}

function refuseMismatch(saved: SavedPlan, flags: Flags): void {
  const { app } = saved;
  const namespace = flags.appNamespace || flags.namespace;
  const defaultNamespace = saved.format === 'chart' ? saved.release.namespace : saved.input.placement?.defaultNamespace;
  const isElsewhere = namespace && namespace !== app.namespace && namespace !== defaultNamespace;
  if ((flags.app && flags.app !== app.name) || isElsewhere)
    throw usage(`${flags.plan} is the plan of ${describeApp(app)}`, 'leave -a and -n out, or name that app');
  if (flags.dangerousAllowDataLoss && !saved.policy.allowDataLoss)
    throw usage('this plan was made without --dangerous-allow-data-loss', 'leave it out, or give it to diff --save');
}

/** How long and how patiently to run is no part of what was reviewed, so flags that are given now win. */
function withWaitsOf(flags: Flags, saved: SavedPlan): SavedPlan {
  const { filter: _, keepGoingAfter: __, ...waits } = runPolicyOf(flags);
  const given = Object.entries({ ...waits, helmWait: saved.format === 'chart' ? flags.wait : undefined });
  const policy = { ...saved.policy, ...Object.fromEntries(given.filter(([, value]) => value !== undefined)) };
  return { ...saved, policy: flags.test ? { ...policy, wait: true } : policy };
}
