import { objectAt, stringAt } from '../../../base/index.ts';
import type { Resource } from '../../../manifest/index.ts';
import { countOf } from '../../status.ts';
import { ready, type Verdict, waiting } from '../../verdict.ts';
import type { OperatorRule } from '../operator-rule.ts';

const flux = {
  failed: { Stalled: 'True' },
  faulty: { Ready: 'False' },
  busy: { Reconciling: 'True' },
  ready: { Ready: 'True' },
};

const rollout = {
  group: 'argoproj.io',
  kinds: ['Rollout'],
  failed: { Progressing: 'False/RolloutAborted', 'status.abort': 'true' },
  // An invalid spec is often a Service or an AnalysisTemplate that is about to be made.
  faulty: { 'status.phase': 'Degraded', InvalidSpec: 'True', Progressing: 'False/ProgressDeadlineExceeded' },
};

const application = { faulty: { 'status.health.status': 'Degraded' }, ready: { 'status.health.status': 'Healthy' } };

const subscription = {
  group: 'operators.coreos.com',
  kinds: ['Subscription'],
  faulty: {
    ResolutionFailed: 'True',
    InstallPlanFailed: 'True',
    BundleUnpackFailed: 'True',
    'status.state': 'UpgradeFailed',
  },
};

/** GitOps, progressive delivery, pipelines and package managers. */
export const deliveryRules: OperatorRule[] = [
  {
    ...rollout,
    when: { 'status.phase': '*' },
    ready: { 'status.phase': 'Healthy' },
    counts: { 'status.workloadObservedGeneration': 'metadata.annotations.rollout.argoproj.io/workload-generation' },
  },
  // Before 1.0, a Rollout has no phase.
  {
    ...rollout,
    busy: { 'status.pauseConditions.reason': '*' },
    ready: { 'status.currentPodHash': '*' },
    counts: { 'status.updatedReplicas': 'spec.replicas', 'status.availableReplicas': 'status.updatedReplicas' },
    also: promotionHealth,
  },
  {
    group: 'argoproj.io',
    kinds: ['AnalysisRun', 'Experiment'],
    failed: { 'status.phase': ['Failed', 'Error', 'Inconclusive'] },
    ready: { 'status.phase': 'Successful' },
  },
  {
    group: 'argoproj.io',
    kinds: ['Workflow'],
    failed: { 'status.phase': ['Failed', 'Error'] },
    ready: { 'status.phase': 'Succeeded' },
  },
  // Without automated sync, its objects are made only when someone asks.
  {
    group: 'argoproj.io',
    kinds: ['Application'],
    when: { 'spec.syncPolicy.automated': '' },
    idle: { 'status.health.status': ['Suspended', 'Missing'] },
    ...application,
  },
  {
    group: 'argoproj.io',
    kinds: ['Application'],
    idle: { 'status.health.status': 'Suspended' },
    ...application,
  },
  {
    group: 'argoproj.io',
    kinds: ['ApplicationSet'],
    faulty: { ErrorOccurred: 'True' },
    busy: { RolloutProgressing: 'True' },
    ready: { ResourcesUpToDate: ['True', ''], 'status.conditions.type': '*' },
  },
  {
    group: 'source.toolkit.fluxcd.io',
    kinds: ['GitRepository', 'OCIRepository', 'HelmRepository', 'HelmChart', 'Bucket'],
    ...flux,
  },
  { group: 'kustomize.toolkit.fluxcd.io', kinds: ['Kustomization'], ...flux },
  { group: 'helm.toolkit.fluxcd.io', kinds: ['HelmRelease'], ...flux },
  { group: 'image.toolkit.fluxcd.io', kinds: ['ImageRepository', 'ImagePolicy', 'ImageUpdateAutomation'], ...flux },
  { group: 'notification.toolkit.fluxcd.io', kinds: ['Receiver'], ...flux },
  {
    group: 'flagger.app',
    kinds: ['Canary'],
    // It stays failed until Flagger notices the next revision of the workload, which changes nothing in the Canary.
    faulty: { 'status.phase': 'Failed' },
    ready: { 'status.phase': ['Initialized', 'Succeeded'] },
  },
  {
    group: 'tekton.dev',
    kinds: ['PipelineRun', 'TaskRun'],
    failed: { Succeeded: 'False' },
    ready: { Succeeded: 'True' },
  },
  {
    ...subscription,
    // With manual approval, the next version may be on offer for months while the installed one runs.
    when: { InstallPlanPending: 'True/RequiresApproval', 'status.installedCSV': '*' },
    ready: {},
  },
  {
    ...subscription,
    busy: { InstallPlanPending: 'True' },
    ready: { 'status.state': 'AtLatestKnown' },
  },
  {
    group: 'operators.coreos.com',
    kinds: ['ClusterServiceVersion'],
    faulty: { 'status.phase': 'Failed' },
    ready: { 'status.phase': 'Succeeded' },
  },
  {
    group: 'operators.coreos.com',
    kinds: ['CatalogSource'],
    ready: { 'status.connectionState.lastObservedState': 'READY' },
  },
];

function promotionHealth(rollout: Resource): Verdict {
  const field = (...path: string[]) => stringAt(rollout, 'status', ...path);
  const isBlueGreen = objectAt(rollout, 'spec', 'strategy', 'blueGreen') !== undefined;
  const serving = isBlueGreen
    ? field('blueGreen', 'activeSelector')
    : (field('stableRS') ?? field('canary', 'stableRS'));
  if (serving !== field('currentPodHash')) return waiting('its new pods are not yet promoted');
  // After a blue-green switch the old pods are kept for a while on purpose.
  const hasOldPods = !isBlueGreen && countOf(rollout, 'replicas') > countOf(rollout, 'updatedReplicas');
  return hasOldPods ? waiting('its old pods are still to be removed') : ready;
}
