import { expect, test } from 'vitest';
import { rightsNeeded } from '../../src/installs/index.ts';

const discovery = {
  find: ({ group, kind }) => ({ group, plural: `${kind.toLowerCase()}s`, namespaced: kind === 'Service' }),
};
const object = (kind, name, annotations = {}) => ({ apiVersion: 'v1', kind, metadata: { name, annotations } });
const volume = object('PersistentVolume', 'disk');

test.for([
  ['a Namespace of its own', object('Namespace', 'shop'), ['create', 'delete', 'patch']],
  ['kube-system', object('Namespace', 'kube-system'), []],
  ['default', object('Namespace', 'default'), []],
  ['a Namespace that it shares', object('Namespace', 'shared'), []],
  ['what kapp keeps', object('Namespace', 'data', { 'kapp.k14s.io/delete-strategy': 'orphan' }), ['create', 'patch']],
  ['what Helm keeps', object('Service', 'front', { 'helm.sh/resource-policy': 'keep' }), ['create', 'patch']],
  ['what is never deleted', volume, ['create', 'patch']],
])('an account may write %s only as the engine would', ([, resource, verbs]) => {
  const context = { discovery, recordNamespace: 'home', sharedNamespaces: ['shared'], permanent: [volume] };
  const own = rightsNeeded([resource], context).filter((right) => right.resource === discovery.find(resource).plural);

  expect(own.map(({ verb }) => verb).sort()).toEqual([...verbs, 'get', 'list', 'watch'].sort());
});
