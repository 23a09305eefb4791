import { expect } from 'vitest';
import { withMatches } from '../../src/deploy/index.ts';
import { ageOf, hasSameSpec, withOrigin } from '../../src/helm/crds/age.ts';
import { breakingChanges, harmTo } from '../../src/helm/crds/stranded.ts';
import { appIn, configMap, uidOf, widgets, yaml } from '../deploy/support.ts';
import { test, until } from '../support/cluster.ts';
import { usePrograms } from '../support/programs.ts';
import { chartFiles, chartOf, releaseIn, settings, under } from './support.ts';

await usePrograms('helm');

const text = { type: 'string' };
/** `fields` are names of text fields, or a map of schemas. */
function specOf(fields, more = {}) {
  const properties = Array.isArray(fields) ? Object.fromEntries(fields.map((name) => [name, text])) : fields;
  return { type: 'object', properties, ...more };
}

const sample = widgets({ namespace: 'sample' });
const crdWith = (fields, more) => sample.crd([sample.version('v1', {}, specOf(fields, more))]);
const chartsIn = (names) => names.split(' ').map((one) => ({ name: one.split('@')[0], version: one.split('@')[1] }));
const shipped = (charts, resource) => ({ resource, charts: chartsIn(charts) });
const noted = (charts, resource) => withOrigin(shipped(charts, resource));
const declaring = (version, crd) => ({
  ...crd,
  metadata: { ...crd.metadata, annotations: { 'example.com/version': version } },
});
const [a, ab, ac] = [['a'], ['a', 'b'], ['a', 'c']].map((fields) => crdWith(fields));
const short = crdWith({ a: { ...text, maxLength: 5 } });
const choice = (...values) => crdWith({ a: { ...text, enum: values } });

test.for([
  ['a later chart that drops a field', 'x@2', a, noted('x@1', ab), undefined, 'newer'],
  ['an earlier chart with a field more', 'x@1.9.0', ab, noted('x@1.10.0', a), undefined, 'older'],
  ['an edit of the chart that wrote it', 'x@1', short, noted('x@1', a), undefined, 'newer'],
  ['a sub-chart whose version stays', 'crds@0.0.0 x@2', a, noted('crds@0.0.0 x@1', ab), undefined, 'newer'],
  ['a later chart around an earlier sub-chart', 'sub@1 x@2', ab, noted('sub@2 x@1', a), undefined, 'older'],
  ['a later sub-chart of another chart', 'sub@2 y@1', a, noted('sub@1 x@9', ab), undefined, 'newer'],
  ['another chart that adds a field', 'y@1', ab, noted('x@9', a), undefined, 'newer'],
  ['another chart that lacks a field', 'y@9', a, noted('x@1', ab), 'y@8', 'older'],
  ['another chart that goes its own way', 'y@9', ac, noted('x@1', ab), 'y@8', 'unknown'],
  ['a later version that the CRD declares', 'y@1', declaring('v0.10', a), declaring('v0.9', ab), undefined, 'newer'],
  ['an earlier version that it declares', 'x@2', declaring('1', ab), noted('x@1', declaring('2', a)), 'x@1', 'older'],
  ['a field added to one without a note', 'x@1', ab, a, undefined, 'newer'],
  ['a field that one without a note has more', 'x@2', a, ab, 'x@1', 'older'],
  ['a value added to an enum', 'x@1', choice('p', 'q'), choice('p'), undefined, 'newer'],
  ['a renamed field in an upgrade', 'x@2', ac, ab, 'x@1', 'newer'],
  ['one in an upgrade after a rollback', 'x@2', ac, ab, 'x@1 x@3 x@1', 'unknown'],
  ['a renamed field in an install', 'x@2', ac, ab, undefined, 'unknown'],
  ['a looser one in an install', 'x@1', a, short, undefined, 'unknown'],
  ['a downgrade of the release', 'x@1', ab, a, 'x@2', 'older'],
  ['one that was upgraded by hand since its note', 'x@2', a, { ...noted('x@1', a), spec: ab.spec }, 'x@1', 'older'],
])('the age of %s', ([, charts, crd, present, installed, age]) => {
  expect(ageOf(shipped(charts, crd), present, installed && chartsIn(installed))).toBe(age);
});

test("the server's defaults make no difference between CRDs, and a field's default does", () => {
  const names = { ...a.spec.names, singular: 'widget', listKind: 'WidgetList' };
  const stored = { ...a, spec: { ...a.spec, names, conversion: { strategy: 'None' } } };

  expect(hasSameSpec({ ...a, spec: { ...a.spec, preserveUnknownFields: false } }, stored)).toBe(true);
  expect(hasSameSpec(crdWith({ a: { ...text, default: '' } }), stored)).toBe(false);
});

const written = (manager) => ({ managedFields: [{ manager, fieldsV1: { 'f:spec': { 'f:b': {} } } }] });
const open = { 'x-kubernetes-preserve-unknown-fields': true };
const list = (fields) => crdWith({ a: { type: 'array', items: specOf(fields) } });

test.for([
  { name: 'a dropped field that is not used', spec: { a: 'x' }, next: a },
  { name: 'a dropped field', spec: { b: 'x' }, next: a, says: 'spec.b would be dropped' },
  { name: 'a field that is kept as unknown', spec: { b: 'x' }, next: crdWith(['a'], open) },
  {
    name: 'a schema that is closed',
    live: crdWith([], open),
    spec: { z: 1 },
    next: a,
    says: 'spec.z would be dropped',
  },
  { name: 'a dropped default', live: crdWith({ b: { ...text, default: 'x' } }), spec: { b: 'x' }, next: a },
  { name: 'a field of an item', live: list(['b']), spec: { a: [{ b: 'x' }] }, next: list([]), says: 'a[0].b would be' },
  { name: 'another type', spec: { a: 'x' }, next: crdWith({ a: { type: 'integer' } }), says: 'the wrong type' },
  { name: 'a required field', spec: {}, next: crdWith(['a'], { required: ['a'] }), says: 'spec.a would be required' },
  { name: 'one with a default', spec: {}, next: crdWith({ a: { ...text, default: 'x' } }, { required: ['a'] }) },
  { name: 'a bound that is kept', spec: { a: 'short' }, next: short },
  { name: 'a bound that is broken', spec: { a: 'longer' }, next: short, says: 'no longer be allowed' },
  { name: 'one that was broken before', live: short, spec: { a: 'longer' }, next: short },
  { name: 'fewer choices', spec: { a: 'q' }, next: choice('p'), says: 'no longer be allowed' },
  {
    name: 'a pattern',
    spec: { a: 'q' },
    next: crdWith({ a: { ...text, pattern: '^p' } }),
    says: 'no longer be allowed',
  },
  { name: 'what the release writes anew', spec: { b: 'x' }, metadata: written('strake'), own: true, next: a },
  {
    name: 'an edit of its object',
    spec: { b: 'x' },
    metadata: written('kubectl'),
    own: true,
    next: a,
    says: 'dropped',
  },
  {
    name: 'a new storage version without the field',
    spec: { b: 'x' },
    next: sample.crd([{ ...ab.spec.versions[0], storage: false }, sample.version('v2', {}, specOf(['a']))]),
    says: 'spec.b would be dropped',
  },
])('the harm to a stored object of $name', async ({ live = ab, next, spec, metadata = {}, own = false, says }) => {
  const object = { apiVersion: sample.apiVersion, kind: 'Widget', metadata, spec };

  expect(await withMatches((matches) => harmTo(object, live, next, own, matches))).toEqual(
    says ? [expect.stringContaining(says)] : [],
  );
});

test('the scope cannot change', () => {
  expect(breakingChanges(a, { ...a, spec: { ...a.spec, scope: 'Cluster' } })).toEqual(['its scope would change']);
});

function chartsFor(cluster) {
  const { crd, version, name, ...rest } = widgets(cluster);
  const define = (fields) => crd([version('v1', {}, specOf(fields))]);
  return {
    ...rest,
    name,
    define,
    chart: (number, fields, templates = [configMap('{{ .Release.Name }}')]) =>
      chartOf(templates, { version: number, 'crds/crd.yaml': yaml([define(fields)]) }),
    async fields() {
      const { spec } = await cluster.get('CustomResourceDefinition', name);
      return Object.keys(spec.versions[0].schema.openAPIV3Schema.properties.spec.properties);
    },
  };
}

test("a sub-chart's CRD that Helm made is upgraded, and nothing moves it back", async ({ cluster }) => {
  const { define, widget, kind, name, fields } = chartsFor(cluster);
  const chart = (version, spec) =>
    chartOf([widget('{{ .Release.Name }}', spec)], {
      version,
      ...under('charts/crds', chartFiles([], { name: 'crds', 'crds/a.yaml': yaml([define(Object.keys(spec))]) })),
    });
  const [old, next] = [chart('1.0.0', { a: 'x' }), chart('2.0.0', { a: 'x', b: 'y' })];
  const shop = releaseIn(cluster);
  await shop.helm('install', 'shop', old);

  expect((await shop.run('diff', ['--chart', next])).stdout).toMatch(/update CustomResourceDefinition.*\+ +b:/s);
  await shop.deploy(next);

  expect((await cluster.get(kind, 'shop')).spec).toEqual({ a: 'x', b: 'y' });
  const { metadata } = await cluster.get('CustomResourceDefinition', name);
  expect(metadata.annotations).toEqual({ 'strake.dev/crd-origin': expect.stringMatching(/ crds@1.0.0 shop@2.0.0$/) });
  expect((await shop.watch('deploy', ['--chart', next], { env: { PATH: '' } })).writes).toEqual([]);
  expect((await releaseIn(cluster, 'second').deploy(old)).stderr).toContain("the chart's is older");
  await shop.rollback();
  await shop.remove();
  expect(await fields()).toEqual(['a', 'b']);
});

test('an upgrade that would take a field from a stored object is refused until that is changed', async ({
  cluster,
}) => {
  const { chart, widget, kind, fields } = chartsFor(cluster);
  const shop = releaseIn(cluster);
  await shop.deploy(chart('1.0.0', ['a', 'b'], [widget('own', { b: 'x' })]));
  await cluster.create(widget('theirs', { b: 'precious' }));
  const next = chart('2.0.0', ['a'], [widget('own', { a: 'x' })]);

  const refused = await shop.watch('deploy', ['--chart', next]);
  expect(refused).toMatchObject({
    code: 1,
    writes: [],
    stderr: expect.stringMatching(/theirs, spec.b would be dropped/),
  });
  expect(refused.stderr).not.toMatch(/precious|\/own/);
  await shop.deploy(next, ['--skip-crds']);
  expect(await fields()).toEqual(['a', 'b']);

  await cluster.delete(kind, 'theirs');
  await shop.deploy(next);
  expect([await fields(), await shop.statuses()]).toEqual([['a'], ['1 superseded', '2 deployed']]);
});

test('a version that objects were stored in is given up only once there are none', async ({ cluster }) => {
  const { crd, version, widget, kind, name } = widgets(cluster);
  const chart = (number, served) =>
    chartOf([configMap('main')], { version: number, 'crds/crd.yaml': yaml([crd([version(served)])]) });
  const shop = releaseIn(cluster);
  await shop.deploy(chart('1.0.0', 'v1'));
  await until(() => cluster.create(widget('stored')));

  expect((await shop.tryDeploy(chart('2.0.0', 'v2'))).stderr).toContain('v1 would be removed');
  await cluster.delete(kind, 'stored');
  await shop.deploy(chart('2.0.0', 'v2'));

  const { versions } = (await cluster.get('CustomResourceDefinition', name)).spec;
  expect(versions.filter(({ served }) => served).map(({ name }) => name)).toEqual(['v2']);
  expect((await shop.run('diff', ['--chart', chart('3.0.0', 'v2')])).stdout).not.toContain(name);
});

test('a CRD that an app owns, or that the identity may not change, is left and named', async ({ cluster }) => {
  const { chart, define, fields } = chartsFor(cluster);
  const shop = releaseIn(cluster);
  await cluster.create(define(['a']));
  const rules = [{ apiGroups: [''], resources: ['secrets', 'configmaps'], verbs: ['*'] }];
  const kubeconfig = await cluster.kubeconfigFor('tenant', rules);

  expect((await shop.deploy(chart('1.0.0', ['a', 'b']), [], { kubeconfig })).stderr).toContain('this identity may not');
  await appIn(cluster, 'platform').deploy([define(['a'])], ['--existing', 'adopt']);
  const { stderr } = await shop.deploy(chart('2.0.0', ['a', 'b']));

  expect(stderr).toContain(`belongs to app ${cluster.namespace}/platform`);
  expect(await fields()).toEqual(['a']);
});

test('a CRD that moves from the templates to crds/ is upgraded, and never deleted', async ({ cluster }) => {
  const { chart, define, name, fields } = chartsFor(cluster);
  const shop = releaseIn(cluster);
  await shop.deploy(chartOf([define(['a'])]));
  const uid = await uidOf(cluster, 'CustomResourceDefinition', name);

  await shop.deploy(chart('2.0.0', ['a', 'b']));
  await shop.remove();

  expect([await uidOf(cluster, 'CustomResourceDefinition', name), await fields()]).toEqual([uid, ['a', 'b']]);
});

test("lookup finds a chart's own CRD on install, as it does under Helm", async ({ cluster }) => {
  const { chart, name, apiVersion } = chartsFor(cluster);
  const crds = 'lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" ""';
  const seen = settings('"{{ .Release.Name }}"', {
    one: `(${crds} "${name}").status.storedVersions`,
    all: `(${crds} "").items | toJson | contains "${name}"`,
    instances: `(lookup "${apiVersion}" "Widget" .Release.Namespace "").items`,
  });
  const shop = releaseIn(cluster);

  await shop.deploy(chart('1.0.0', ['a'], [seen]));
  await shop.helm('install', 'peer', chart('1.0.0', ['a'], [seen]), '--skip-crds');

  const { data } = await cluster.get('ConfigMap', 'shop');
  expect(data).toEqual((await cluster.get('ConfigMap', 'peer')).data);
  expect(data).toEqual({ one: '[v1]', all: 'true', instances: '[]' });
});
