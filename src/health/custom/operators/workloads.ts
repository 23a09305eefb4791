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
  { group: 'serving.kserve.io', kinds: ['InferenceService'], idle: { Stopped: 'True' }, ...readyOrFaulty },
  {
    group: 'apps.kruise.io',
    kinds: ['CloneSet', 'StatefulSet'],
    faulty: { FailedScale: 'True', FailedUpdate: 'True' },
    ready: { 'status.observedGeneration': '*' },
    counts: {
      'status.readyReplicas': 'spec.replicas',
      'status.updatedReadyReplicas': 'status.expectedUpdatedReplicas',
    },
  },
  {
    group: 'apps.kruise.io',
    kinds: ['DaemonSet'],
    ready: { 'status.observedGeneration': '*' },
    counts: { 'status.numberReady': 'status.desiredNumberScheduled' },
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
