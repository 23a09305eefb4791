// The engine's pure decisions, which need no cluster.
import { describe, expect, test } from 'vitest';
import { gate } from '../../src/deploy/destruction/gate.ts';
import { contentsOf } from '../../src/deploy/destruction/installs.ts';
import { claimsOf, claimsScaledAway } from '../../src/deploy/destruction/stateful-sets.ts';
import { blockersOf, freeingQuota, sharesAddress, withoutAddressesOf } from '../../src/deploy/plan/exclusive.ts';
import { fitsQuotaWithout } from '../../src/deploy/plan/quota.ts';
import { isFinal } from '../../src/deploy/plan/refusals.ts';
import { ApiError } from '../../src/kube/index.ts';
import { identityOf, keyOf, originNamed } from '../../src/manifest/index.ts';
import { claim, configMap, deployment, job, object, service } from './support.ts';

const keep = { annotations: { 'helm.sh/resource-policy': 'keep' } };
const data = [{ key: '/PersistentVolumeClaim/shop/data' }];
const keptData = [{ ...data[0], kept: true }];
const consents = { allowDataLoss: true };
const rollback = { rollback: true };

describe('the gate', () => {
  const acts = ['remove', 'replace', 'scale down', 'rerun hook', 'clean up hook'];
  // The outcomes are in the order of the acts.
  test.for([
    ['no data', {}, {}, 'destroy destroy destroy destroy destroy'],
    ['data', { data }, {}, 'refuse refuse refuse spare spare'],
    ['data, with consent', { data }, consents, 'destroy destroy destroy destroy destroy'],
    ['data, in a rollback', { data }, rollback, 'spare spare spare spare spare'],
    ['an object to keep', { live: configMap('a', {}, keep) }, consents, 'release refuse destroy spare spare'],
    ['a Job to keep', { live: job('a', keep) }, {}, 'release refuse destroy destroy spare'],
    ['data to keep', { data: keptData }, consents, 'release refuse refuse spare spare'],
    ['data to keep, in a rollback', { data: keptData }, rollback, 'release spare spare spare spare'],
    ['what was there before the app', { tenure: 'inherited' }, consents, 'release refuse destroy spare spare'],
  ])('on %s', ([, given, consent, outcomes]) => {
    const destruction = { live: configMap('a'), tenure: 'created', data: [], ...given };

    expect(acts.map((act) => gate({ ...destruction, act }, consent).outcome).join(' ')).toBe(outcomes);
  });
});

describe("a StatefulSet's claims", () => {
  const set = (replicas, more = {}) =>
    deployment('db', { kind: 'StatefulSet', spec: { replicas, volumeClaimTemplates: [claim('data')], ...more } });
  const present = ['data-db-0', 'data-db-1', 'data-db-2', 'data-db-01', 'data-db-old-0', 'logs-db-0'].map((name) =>
    claim(name),
  );
  const deleting = { persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' } };

  test('are found by name, or taken from the spec where they may not be listed', () => {
    expect(claimsOf(set(1), present).map(({ ordinal }) => ordinal)).toEqual([0, 1, 2]);
    expect(claimsOf(set(2, { ordinals: { start: 5 } }), undefined).map(({ ordinal }) => ordinal)).toEqual([5, 6]);
  });

  test.for([
    ['fewer replicas', set(1, deleting), [1, 2]],
    ['another first ordinal', set(3, { ...deleting, ordinals: { start: 1 } }), [0]],
    ['more replicas', set(4, deleting), []],
    ['fewer replicas that retain', set(1), []],
  ])('that go with %s', ([, after, ordinals]) => {
    const lost = claimsScaledAway(set(3), after, claimsOf(set(3), present));

    expect(lost.map(({ ordinal }) => ordinal)).toEqual(ordinals);
  });
});

describe("an install's contents", () => {
  const install = (kind, spec, status) => object('example/v1', kind, 'db', { namespace: 'shop', spec, status });
  const of = (kind) => ({ deploy: { kapp: { associatedResources: { groupKinds: [{ kind }] } } } });
  const app = { kind: 'app', namespace: 'shop', name: 'db' };
  const remote = { cluster: { kubeconfigSecretRef: { name: 'far' } } };

  test.for([
    [install('App', {}, of('ConfigMap')), { app, mayHoldData: false }],
    [install('App', remote, of('PersistentVolumeClaim')), { app: undefined, mayHoldData: true }],
    [install('PackageInstall', { noopDelete: true }), undefined],
    [install('Release', { deletionPolicy: 'Orphan' }), undefined],
    [install('Release', { managementPolicies: ['Observe', 'Update'] }), undefined],
    [
      install('Release', { forProvider: { namespace: 'far' } }, { atProvider: { revision: 1 } }),
      { app: { kind: 'release', namespace: 'far', name: 'db' }, mayHoldData: true },
    ],
  ])('%j', ([given, contents]) => expect(contentsOf(given)).toEqual(contents));
});

describe('what only one object can have', () => {
  const ports = (nodePort) => ({ ports: [{ port: 80, nodePort }] });
  const requests = (cpu, more = {}) => ({ container: { resources: { requests: { cpu } } }, ...more });
  const old = (resource) => ({ countedAs: 'deployments.apps', resource: { ...resource, status: { replicas: 2 } } });
  const quota = (name, requested, used, limited) =>
    `exceeded quota: q, requested: ${name}=${requested}, used: ${name}=${used}, limited: ${name}=${limited}`;

  test.for([
    [ports(30001), ports(30001), true],
    [ports(30001), ports(30002), false],
    [{ clusterIPs: ['10.96.0.9'] }, { clusterIP: '10.96.0.9' }, true],
    [{ clusterIP: 'None' }, { clusterIP: 'None' }, false],
  ])('%j beside %j', ([mine, theirs, shares]) => {
    const [one, other] = [service('new', mine), service('old', theirs)];

    expect(sharesAddress(one, other)).toBe(shares);
    expect(sharesAddress(withoutAddressesOf(one, [other]), other)).toBe(false);
  });

  test.for([
    [quota('requests.storage', '9Gi', '9Gi', '9Gi'), false],
    [quota('requests.storage', '1536Mi', '2Gi', '2560Mi'), true],
    [quota('requests.storage', '1537Mi', '2Gi', '2560Mi'), false],
    [quota('persistentvolumeclaims', 1, 1, 1), true],
    [quota('gold.storageclass.storage.k8s.io/requests.storage', '1Gi', '1Gi', '1Gi'), false],
    ['forbidden', false],
  ])('without a claim of 1Gi: %s', ([message, fits]) => {
    expect(fitsQuotaWithout(message, [{ countedAs: 'persistentvolumeclaims', resource: claim('a') }])).toBe(fits);
  });

  test('no more objects make way for a quota than it takes, and none if that is no use', () => {
    const workloads = [old(deployment('a', requests('100m'))), old(deployment('b', requests('100m')))];
    const freeing = (requested) => freeingQuota(deployment('new'), quota('cpu', requested, '400m', '400m'), workloads);

    expect(['200m', '300m', '1'].map((requested) => freeing(requested).length)).toEqual([1, 2, 0]);
  });

  const hostPort = (port) => ({ container: { ports: [{ containerPort: 80, hostPort: port }] } });
  const mounts = { pod: { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'data' } }] } };
  const avoids = (app) => {
    const labelSelector = { matchExpressions: [{ key: 'app', operator: 'In', values: [app] }] };
    return {
      pod: { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ labelSelector }] } } },
    };
  };
  test.for([
    ["didn't have free ports", hostPort(80), hostPort(80), 1],
    [
      "didn't have free ports",
      { container: { ports: [{ containerPort: 80 }] }, pod: { hostNetwork: true } },
      hostPort(80),
      1,
    ],
    ["didn't have free ports", hostPort(80), hostPort(81), 0],
    ['the image cannot be pulled', hostPort(80), hostPort(80), 0],
    ['Multi-Attach error for volume', mounts, mounts, 1],
    ["didn't match pod anti-affinity rules", avoids('old'), {}, 1],
    ["didn't match pod anti-affinity rules", avoids('other'), {}, 0],
  ])('a pod that waits with "%s" (%#)', ([cause, mine, theirs, blockers]) => {
    expect(blockersOf(deployment('new', mine), cause, [old(deployment('old', theirs))])).toHaveLength(blockers);
  });

  const balanced = (name, loadBalancerIP, more) => service(name, { loadBalancerIP }, more);
  const leavers = [
    object('v1', 'ResourceQuota', 'quota'),
    object('v1', 'ResourceQuota', 'far', { namespace: 'far' }),
    object('v1', 'LimitRange', 'range'),
    object('v1', 'PriorityClass', 'usual'),
    object('v1', 'ValidatingAdmissionPolicyBinding', 'binding'),
    object('v1', 'ValidatingWebhookConfiguration', 'hooks', { webhooks: [{ name: 'a.test' }] }),
    balanced('same', undefined, { annotations: { 'metallb.io/loadBalancerIPs': '192.0.2.9, 192.0.2.1' } }),
    balanced('other', '192.0.2.2'),
  ];
  test.for([
    ['exceeded quota: quota, requested: services=1', ['quota']],
    ['failed quota: quota: must specify cpu', ['quota']],
    ['exceeded quota: far, requested: services=1', []],
    ['maximum cpu usage per Container is 1, but limit is 2', ['range']],
    ['PriorityClass usual is already marked as default', ['usual']],
    ["ValidatingAdmissionPolicy 'p' with binding 'binding' denied request", ['binding']],
    ['failed calling webhook "a.test"', ['hooks']],
    ['admission webhook "b.test" denied the request', []],
    ['the load balancer has no address yet', ['same']],
  ])('what is in the way, given "%s"', ([cause, names]) => {
    const blockers = blockersOf(balanced('new', '192.0.2.1'), cause, leavers.map(old));

    expect(blockers.map(({ resource }) => resource.metadata.name)).toEqual(names);
  });
});

describe("a dry run's refusal", () => {
  const wantOf = (given, plural = 'things') => {
    const resource = { ...given, metadata: { ...given.metadata, namespace: 'shop' } };
    const identity = identityOf(resource);
    return { resource, identity, key: keyOf(identity), type: { ...identity, plural }, origin: originNamed('test') };
  };
  const step = (key, more = {}) => ({ action: 'create', entry: { key }, ...more });
  const hookThat = (command) =>
    step('batch/Job/shop/first', { phase: 'before', hook: {}, want: wantOf(job('first', { container: { command } })) });
  const immutable = { details: { causes: [{ field: 'spec.selector', message: 'field is immutable' }] } };
  const denied = 'admission webhook "policy" denied the request';
  const byPolicy = "ValidatingAdmissionPolicy 'p' with binding 'b' denied request";
  const unchanged = (kind, body) =>
    step(`admissionregistration.k8s.io/${kind}//own`, { action: 'keep', want: { resource: body } });
  const webhookNamed = (name) => unchanged('ValidatingWebhookConfiguration', { webhooks: [{ name }] });
  const policy = unchanged('ValidatingAdmissionPolicy', { spec: { paramKind: { kind: 'ConfigMap' } } });

  test.for([
    ['an invalid object', 422, 'is invalid', [step('/ConfigMap/shop/web')], true],
    [
      'a kind whose CRD changes',
      422,
      'is invalid',
      [step('apiextensions.k8s.io/CustomResourceDefinition//things.apps')],
      false,
    ],
    ['an immutable field', 422, immutable, [hookThat(['migrate'])], true],
    ['an immutable field that a hook deletes', 422, immutable, [hookThat(['kubectl', 'delete', 'deployment'])], false],
    ['a quota', 403, 'exceeded quota: all', [step('/ConfigMap/shop/web')], true],
    ['a quota that changes', 403, 'exceeded quota: all', [step('/ResourceQuota/shop/other')], false],
    ['a quota in a Namespace that changes', 403, 'exceeded quota: all', [step('/Namespace//shop')], true],
    ['a missing account', 403, 'serviceaccount "web" not found', [step('/ConfigMap/shop/web')], true],
    ['an account that comes first', 403, 'serviceaccount "web" not found', [step('/ServiceAccount/shop/web')], false],
    ['a webhook', 400, denied, [step('/ConfigMap/shop/other')], true],
    ["the app's own webhook", 400, denied, [webhookNamed('policy')], false],
    ["another webhook than the app's", 400, denied, [webhookNamed('own')], true],
    ['a policy', 422, byPolicy, [policy, step('/Secret/shop/limits')], true],
    ['a policy whose parameters change', 422, byPolicy, [policy, step('/ConfigMap/shop/limits')], false],
    ['a webhook that is down', 500, 'failed calling webhook', [], false],
    ['a webhook without dry runs', 400, 'admission webhook "w" does not support dry run', [], false],
    ['a missing right', 403, 'User "ci" cannot patch resource "deployments"', [], false],
  ])('for %s', ([, status, reply, others, final]) => {
    const refusal = new ApiError(status, typeof reply === 'string' ? { message: reply } : reply);

    expect(isFinal(refusal, wantOf(deployment('web')), others)).toBe(final);
  });
});
