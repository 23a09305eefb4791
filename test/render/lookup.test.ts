import { beforeAll, expect, test } from 'vitest';
import { isStillCurrent, notFound, parseTemplateSteps } from '../../src/render/index.ts';
import { chart, configMap, contextOf, rendered, usePrograms } from './support.ts';

beforeAll(() => usePrograms('helm'));

function clusterWith(object) {
  const resources = [{ name: 'configmaps', kind: 'ConfigMap', namespaced: true, verbs: ['get'] }];
  const replies = {
    '/api/v1': { kind: 'APIResourceList', groupVersion: 'v1', resources },
    '/api/v1/namespaces/store/configmaps/shared': object,
  };
  return { lookups: { read: async (path) => (replies[path] ? { status: 200, body: replies[path] } : notFound) } };
}

const found = 'colour: {{ dig "data" "colour" "none" (lookup "v1" "ConfigMap" "store" "shared") }}';

test.for([
  ["Helm's own", {}],
  ["the cluster's", { kubernetesVersion: {}, kubernetesAPIs: {} }],
])('a chart that looks up has the same capabilities as one that does not: %s', async ([, step]) => {
  const files = chart([
    found,
    'unserved: "{{ len (lookup "example.com/v1" "Widget" "store" "a") }} {{ len (lookup "v1" "Widget" "" "") }}"',
    'version: {{ toJson .Capabilities.KubeVersion | quote }}',
    'apis: {{ toJson .Capabilities.APIVersions | fromJsonArray | uniq | sortAlpha | join " " }}',
  ]);
  const dataWith = async (options) => (await rendered([{ helmTemplate: step }], files, options)).documents[0].data;

  const offline = await dataWith({});
  const online = await dataWith({ ...clusterWith(configMap('shared', { colour: 'red' })), tenant: true });

  expect(offline).toMatchObject({ colour: 'none', unserved: '0 0' });
  expect(online).toEqual({ ...offline, colour: 'red' });
});

test('a render holds while what it looked up says the same', async () => {
  const shared = (colour, resourceVersion) => ({ ...configMap('', { colour }), metadata: { resourceVersion } });
  const template = [{ helmTemplate: {} }];
  const { fingerprint } = await rendered(template, chart([found]), clusterWith(shared('red', '1')));
  const subject = { steps: parseTemplateSteps(template), contentId: 'files' };
  const holds = (object) => isStillCurrent(fingerprint, subject, contextOf(clusterWith(object)));

  const answers = await Promise.all([shared('red', '2'), shared('blue', '2'), undefined].map(holds));

  expect(answers).toEqual([true, false, false]);
});
