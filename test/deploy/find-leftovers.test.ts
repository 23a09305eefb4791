import { expect, test } from 'vitest';
import { findLeftovers } from '../../src/deploy/fields/leftovers.ts';
import { describeField } from '../../src/deploy/fields/live-field.ts';

const [web, service, custom] = ['apps/v1 Deployment', 'v1 Service', 'example.com/v1 Widget'];
const port = (number: number) => ({
  'f:ports': { [`k:{"port":${number},"protocol":"TCP"}`]: { '.': {}, 'f:port': {} } },
});
const inPod = (spec) => ({ template: { spec } });
const heldInPod = (set) => ({ 'f:template': { 'f:spec': set } });
const main = (container) => inPod({ containers: [{ name: 'main', ...container }] });
const heldInMain = (set) => heldInPod({ 'f:containers': { 'k:{"name":"main"}': { '.': {}, ...set } } });
const pullPolicy = 'spec.template.spec.containers[name=main].imagePullPolicy';
const account = { serviceAccountName: 'a', serviceAccount: 'a' };

// `held` gives each manager's fields within `spec`. A manager applies, unless its name ends in "-edit".
test.for([
  {
    name: 'a pull policy goes with the tag that it came from',
    kind: web,
    live: main({ image: 'web:1', imagePullPolicy: 'IfNotPresent' }),
    held: { strake: heldInMain({ 'f:image': {} }) },
    desired: main({ image: 'registry:5000/web' }),
    gone: [pullPolicy],
  },
  {
    name: 'a pull policy that someone chose stays',
    kind: web,
    live: main({ image: 'web:1', imagePullPolicy: 'Never' }),
    held: { strake: heldInMain({ 'f:image': {} }), 'kubectl-edit': heldInMain({ 'f:imagePullPolicy': {} }) },
    desired: main({ image: 'web:latest' }),
    gone: [],
  },
  {
    name: 'a pull policy that was stale before goes at an upgrade',
    kind: web,
    live: main({ image: 'web:latest', imagePullPolicy: 'IfNotPresent' }),
    held: { strake: heldInMain({ 'f:image': {} }) },
    desired: main({ image: 'web:latest' }),
    gone: [pullPolicy],
  },
  {
    name: 'a pull policy that was stale before stays at a takeover, which must restart nothing',
    kind: web,
    live: main({ image: 'web:latest', imagePullPolicy: 'IfNotPresent' }),
    held: { helm: heldInMain({ 'f:image': {} }) },
    desired: main({ image: 'web:latest' }),
    adopted: 'now',
    gone: [],
  },
  {
    name: 'a dropped service account goes under both its names',
    kind: web,
    live: inPod(account),
    held: { strake: heldInPod({ 'f:serviceAccountName': {} }) },
    desired: inPod({}),
    gone: ['spec.template.spec.serviceAccountName', 'spec.template.spec.serviceAccount'],
  },
  {
    name: 'a service account that someone added stays',
    kind: web,
    live: inPod(account),
    held: { 'kubectl-edit': heldInPod({ 'f:serviceAccountName': {}, 'f:serviceAccount': {} }) },
    desired: inPod({}),
    gone: [],
  },
  {
    name: "a port that has the name of the manifest's goes",
    kind: service,
    live: { ports: [{ name: 'web', port: 81 }] },
    held: { 'kubectl-edit': port(81) },
    desired: { ports: [{ name: 'web', port: 80 }] },
    gone: ['spec.ports[port=81,protocol=TCP]'],
  },
  {
    name: 'a port that someone added to a custom resource stays',
    kind: custom,
    live: { ports: [{ port: 80 }, { port: 81 }] },
    held: { strake: port(80), 'kubectl-edit': port(81) },
    desired: { ports: [{ port: 80 }] },
    gone: [],
  },
  {
    name: 'what Flux applied goes when a later manifest drops it',
    kind: custom,
    live: { a: 1, b: 2 },
    held: { strake: { 'f:a': {}, 'f:b': {} }, 'kustomize-controller': { 'f:a': {} }, operator: { 'f:b': {} } },
    desired: {},
    adopted: 'earlier',
    gone: ['spec.a'],
  },
])('$name', ({ kind: type, live, held, desired, adopted = 'never', gone }) => {
  const [apiVersion, kind] = type.split(' ');
  const managedFields = Object.entries(held).map(([manager, set]) => ({
    manager,
    operation: manager.endsWith('-edit') ? 'Update' : 'Apply',
    fieldsV1: { 'f:spec': set },
  }));
  const objectWith = (spec, metadata = {}) => ({ apiVersion, kind, metadata: { name: 'one', ...metadata }, spec });
  const provenance = { previous: [], adopted, manifestChanged: adopted !== 'now' };

  const { fields } = findLeftovers(objectWith(live, { managedFields }), objectWith(desired), provenance);

  expect(fields.map(describeField)).toEqual(gone);
});
