import { expect, test } from 'vitest';
import { defaultHealthRules, diagnose, Family } from '../../src/health/index.ts';
import { conditionOfObject, withHealth } from '../../src/installs/index.ts';
import { failedInWaiting } from '../../src/installs/kinds/helm-records.ts';
import { kinds } from '../../src/installs/kinds/table.ts';

const [well, waiting, faulty, unknown] = ['well', 'waiting', 'faulty', 'unknown'].map((state) => ({
  state,
  cause: state === 'well' ? undefined : `live ${state}`,
}));

test.for([
  ['deployed', well, 'ready'],
  ['deployed', waiting, 'progressing'],
  ['deployed', faulty, 'unhealthy'],
  ['deployed', unknown, 'deployed'],
  ['progressing', well, 'progressing'],
  ['progressing', faulty, 'unhealthy'],
  ['failed', { ...well, isApplied: true }, 'ready'],
  ['failed', { ...well, isApplied: false }, 'failed'],
  ['failed', { ...waiting, isApplied: true }, 'failed'],
  ['deleting', faulty, 'deleting'],
])('a direct app that is %s, with objects that are %o, is %s', ([state, health, expected]) => {
  expect(withHealth({ summary: { state } }, health).state).toBe(expected);
});

const problem = { resource: 'Deployment shop/web', cause: 'pod web-1: it crashes' };
const sick = { state: 'Unhealthy', problems: [problem] };
const drifted = { state: 'Unhealthy', problems: [{ ...problem, cause: 'it was changed', drift: true }] };
const failure = { code: 'unavailable', message: 'no source' };

test.for([
  {
    name: 'crashes out of sight while paused',
    paused: true,
    health: sick,
    state: 'unhealthy',
    cause: 'Deployment web: it crashes',
  },
  { name: 'crashes unreported while paused', paused: true, live: faulty, state: 'unhealthy', cause: 'live faulty' },
  { name: 'was edited while paused', paused: true, health: drifted, live: well, state: 'paused' },
  { name: 'has recovered since its controller stopped', health: sick, live: well, state: 'ready', cause: undefined },
  { name: 'has crashed since its controller stopped', health: { state: 'Healthy' }, live: faulty, state: 'unhealthy' },
  { name: 'works, and cannot be repaired', health: drifted, live: well, state: 'unhealthy' },
  { name: 'is reported sick, and cannot be read', health: sick, live: unknown, state: 'unhealthy' },
  { name: 'cannot be fetched, and crashes', failure, live: faulty, state: 'failed', cause: 'no source' },
  { name: 'cannot be fetched, and works', failure, live: { ...well, isApplied: true }, state: 'failed' },
])('an App that $name is $state', ({ name: _, paused, health, failure, live, ...expected }) => {
  const conditions = [{ type: failure ? 'ReconcileFailed' : 'ReconcileSucceeded', status: 'True' }];
  const listing = kinds.app.source.listingOf({
    metadata: { name: 'web', namespace: 'shop', generation: 1 },
    spec: { paused },
    status: { observedGeneration: 1, conditions, health, failure },
  });

  expect(withHealth(listing, live)).toMatchObject({ ...expected, paused });
});

const now = Date.parse('2030-01-01T12:00:00Z');
const ago = (minutes: number) => new Date(now - minutes * 60_000).toISOString();
const initializing = (minutes: number, annotations = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'web', annotations },
  spec: { nodeName: 'node' },
  status: {
    phase: 'Pending',
    initContainerStatuses: [{ name: 'migrate', state: { running: { startedAt: ago(minutes) } } }],
  },
});
const job = { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'import', creationTimestamp: ago(90) } };

test.for([
  ['an init container that has run for four minutes', initializing(4), 'waiting'],
  ['one that has run for six', initializing(6), 'faulty'],
  ['one that its app does not wait for', initializing(6, { 'kapp.k14s.io/disable-wait': '' }), 'well'],
  ['a Job that has run for long', job, 'waiting'],
])('%s', async ([, object, expected]) => {
  const explanation = await diagnose(object, { family: new Family([]), events: [] }, defaultHealthRules);
  const one = { key: '', object, explanation, health: { state: 'waiting', cause: explanation.symptom } };

  expect(conditionOfObject(one, { isRunning: false, now })).toBe(expected);
});

test.for([
  ['Release "web" failed: context deadline exceeded', true],
  ['Upgrade "web" failed: timed out waiting for the condition', true],
  ['Upgrade "web" failed: pre-upgrade hooks failed: timed out waiting for the condition', false],
  ['Upgrade "web" failed: failed calling webhook "policy": context deadline exceeded', false],
  ['Upgrade "web" failed: cannot patch "web" with kind Deployment', false],
])("Helm's %s", ([description, expected]) => {
  expect(failedInWaiting({ info: { description } })).toBe(expected);
});
