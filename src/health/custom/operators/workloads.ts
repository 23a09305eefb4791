import { numberAt, objectAt, valueAt } from '../../../base/index.ts';
import type { Resource } from '../../../manifest/index.ts';
import { ready, type Verdict, waiting } from '../../verdict.ts';
import type { OperatorRule } from '../operator-rule.ts';

const readyOrFaulty = { faulty: { Ready: 'False' }, ready: { Ready: 'True' } };

/** Other ways to run and scale pods and machines. */
export const workloadRules: OperatorRule[] = [
  {
    group: 'keda.sh',
    kinds: ['ScaledObject', 'ScaledJob'],
    idle: { Paused: 'True' },
    faulty: { Ready: 'False', Fallback: 'True' },
    ready: { Ready: 'True' },
  },
  { group: 'serving.knative.dev', kinds: ['Service', 'Configuration', 'Route', 'DomainMapping'], ...readyOrFaulty },
  { group: 'eventing.knative.dev', kinds: ['Broker', 'Trigger'], ...readyOrFaulty },
  {
    group: 'serving.kserve.io',
    kinds: ['InferenceService'],
    idle: { Stopped: 'True' },
    // `Ready` stays true while the model before serves.
    faulty: { Ready: 'False', 'status.modelStatus.transitionStatus': ['BlockedByFailedLoad', 'InvalidSpec'] },
    ready: { Ready: 'True' },
  },
  {
    group: 'apps.kruise.io',
    kinds: ['CloneSet', 'StatefulSet', 'DaemonSet'],
    idle: { 'spec.updateStrategy.paused': 'true', 'spec.updateStrategy.rollingUpdate.paused': 'true' },
    faulty: { FailedScale: 'True', FailedUpdate: 'True' },
    ready: { 'status.observedGeneration': '*' },
    also: kruiseHealth,
  },
  {
    group: 'sparkoperator.k8s.io',
    kinds: ['SparkApplication'],
    failed: { 'status.applicationState.state': 'FAILED' },
    faulty: { 'status.applicationState.state': ['FAILING', 'SUBMISSION_FAILED'] },
    // A streaming job never completes.
    ready: { 'status.applicationState.state': ['RUNNING', 'COMPLETED'] },
  },
  {
    group: 'flink.apache.org',
    kinds: ['FlinkDeployment'],
    idle: { 'spec.job.state': 'suspended' },
    faulty: { 'status.jobManagerDeploymentStatus': 'ERROR', 'status.lifecycleState': ['FAILED', 'ROLLED_BACK'] },
    // A session cluster has no job.
    ready: { 'status.jobManagerDeploymentStatus': 'READY', 'status.jobStatus.state': ['RUNNING', 'FINISHED', ''] },
  },
  {
    group: 'kubevirt.io',
    kinds: ['VirtualMachine'],
    when: { 'spec.runStrategy': 'Manual', 'status.printableStatus': 'Stopped' },
    idle: { 'spec.runStrategy': 'Manual' },
  },
  {
    group: 'kubevirt.io',
    kinds: ['VirtualMachine'],
    idle: { 'spec.running': 'false', 'spec.runStrategy': 'Halted', Paused: 'True' },
    faulty: {
      Failure: 'True',
      'status.printableStatus': [
        'CrashLoopBackOff',
        'ErrorUnschedulable',
        'ErrImagePull',
        'ImagePullBackOff',
        'ErrorPvcNotFound',
        'DataVolumeError',
      ],
    },
    ready: { Ready: 'True' },
  },
  {
    group: 'cdi.kubevirt.io',
    kinds: ['DataVolume'],
    faulty: { 'status.phase': 'Failed' },
    // Like a claim, it may be filled only once something uses it.
    ready: { 'status.phase': ['Succeeded', 'WaitForFirstConsumer', 'PendingPopulation'] },
  },
];

/** Kruise writes zeros out, so a counter that is absent is one that the kind or its version lacks. */
function kruiseHealth(workload: Resource): Verdict {
  const count = (field: string) => numberAt(workload, 'status', field);
  const wanted = count('desiredNumberScheduled') ?? numberAt(workload, 'spec', 'replicas') ?? count('replicas') ?? 0;
  const strategy = objectAt(workload, 'spec', 'updateStrategy');
  const partition = valueAt(strategy, 'partition') ?? valueAt(strategy, 'rollingUpdate', 'partition') ?? 0;
  const updatesSome = strategy?.type === 'OnDelete' || valueAt(strategy, 'rollingUpdate', 'selector');
  const toUpdate =
    count('expectedUpdatedReplicas') ?? (typeof partition === 'number' && !updatesSome ? wanted - partition : 0);
  const goals = {
    readyReplicas: wanted,
    numberReady: wanted,
    updatedReplicas: toUpdate,
    updatedNumberScheduled: toUpdate,
    updatedReadyReplicas: toUpdate,
  };
  const [field, goal] = Object.entries(goals).find(([field, goal]) => (count(field) ?? goal) < goal) ?? [];
  return field ? waiting(`${field} is ${count(field)} of ${goal}`) : ready;
}
