// Documents that are good YAML or JSON, with the wrong things in them.
import { gzipSync } from 'node:zlib';
import { checkValues, defaultValuesFile } from '../../src/catalog/index.ts';
import { parseConfig } from '../../src/deploy/config/config.ts';
import { findRecord, loadRevision, statusOf } from '../../src/deploy/index.ts';
import { parseDirectives, parseOrdering } from '../../src/deploy/prepare/annotations.ts';
import { normalize } from '../../src/deploy/prepare/normalize.ts';
import { assess, loadHealthRules } from '../../src/health/index.ts';
import { decodeRecord } from '../../src/helm/helm-record.ts';
import { connectionFromText } from '../../src/kube/index.ts';
import { identityOf, parseKey, parseManifests } from '../../src/manifest/index.ts';
import { parsePatches, parseSections, parseTemplateSteps } from '../../src/render/index.ts';
import { KbldConfig } from '../../src/render/kbld/config.ts';
import { parseFetchSteps, parseLock, parseVendirConfig } from '../../src/sources/index.ts';
import { parseManifest } from '../../src/sources/oci/manifest.ts';
import { config, configMap, deployment, kapp, secret } from '../deploy/support.ts';
import { fuzz } from './fuzz.ts';

const origin = { at: () => ({ file: 'in.yml' }) };
const json = (value) => JSON.stringify(value);
const packed = (value) => gzipSync(json(value)).toString('base64');
const digest = `sha256:${'0'.repeat(64)}`;
const secretRef = { name: 'login' };
const selection = { semver: { constraints: '>=1.0.0', prereleases: { identifiers: ['rc'] } } };

const documents = (name: string, sample, read) => fuzz(name, { sample: () => JSON.parse(json(sample)), read });
const manifestsOf = (value) => parseManifests(json(value), 'in.json');

documents(
  'kubeconfigs',
  {
    kind: 'Config',
    'current-context': 'a',
    contexts: [{ name: 'a', context: { cluster: 'a', user: 'a', namespace: 'b' } }],
    clusters: [
      { name: 'a', cluster: { server: 'https://cluster.test:6443/k8s', 'proxy-url': 'http://me:pw@proxy.test' } },
    ],
    users: [
      {
        name: 'a',
        user: {
          ...{ token: 'hunter2', as: 'me', 'as-groups': ['team'], 'as-user-extra': { scope: ['x'] } },
          exec: { apiVersion: 'client.authentication.k8s.io/v1', command: 'x', args: ['y'], env: [{ name: 'A' }] },
        },
      },
    ],
  },
  (value) => connectionFromText(json(value)),
);

const app = { kind: 'cli', namespace: 'shop', name: 'web' };
const revision = {
  number: 1,
  status: 'succeeded',
  startedAt: '2020-01-01T00:00:00Z',
  description: '',
  digest: 'a',
  parts: 1,
};
const holding = (object) => ({ get: async () => ({ ...configMap('strake.cli.web'), ...object }) });

documents(
  'app records',
  {
    head: { id: 'a', app, run: 'b', revisions: [revision], lease: { holder: { host: 'h', pid: 1 }, renewedAt: 1 } },
    inventory: {
      entries: [{ key: '/Secret/shop/a', version: 'v1', plural: 'secrets', tenure: 'created' }],
      config: [{}],
    },
  },
  async (value) => {
    const object = {
      data: { format: '1', head: json(value?.head) },
      binaryData: { inventory: packed(value?.inventory ?? 0) },
    };
    const { head, entries, config } = await findRecord(holding(object), app);
    // As the engine uses it.
    const statuses = head.revisions.map(
      (revision) => `${statusOf(head, revision)} ${revision.number + revision.parts}`,
    );
    return [statuses, [...entries.keys()].map(parseKey), config.map(Object.keys), `${head.lease?.holder.pid}`];
  },
);

documents('revisions', { format: 1, resources: [configMap('a')], partial: false }, async (value) => {
  const { resources } = await loadRevision(holding({ data: { content: packed(value) } }), { id: 'a', app }, revision);
  return resources.map(identityOf);
});

documents(
  "Helm's records",
  {
    ...{
      name: 'web',
      namespace: 'shop',
      version: 1,
      info: { status: 'deployed' },
      chart: { metadata: { name: 'web' } },
    },
    manifest: '---\n# Source: a\na: b\n',
    hooks: [{ path: 'a', manifest: 'a: b', events: ['test'] }],
  },
  (value) => {
    const { manifest, hooks } = decodeRecord({ metadata: {}, data: { release: btoa(packed(value)) } });
    return [
      parseSections(manifest ?? ''),
      (hooks ?? []).map((hook) => [hook.manifest.trim(), [...(hook.events ?? [])]]),
    ];
  },
);

const container = {
  name: 'a',
  env: [{ name: 'A', value: '$(B)' }, { name: 'A' }],
  ports: [{ containerPort: 1 }, { containerPort: 1 }],
};

fuzz('resources, as they are made ready for apply', {
  sample: (dice) =>
    JSON.parse(json(dice.pick([deployment('a', { container }), secret('a', { b: 'c' }, { data: { d: 'ZQ==' } })]))),
  read: (value) => manifestsOf(value).map((manifest) => normalize(manifest)),
});

const resourceMatchers = [
  {
    andMatcher: {
      matchers: [{ allMatcher: {} }, { notMatcher: { matcher: { hasAnnotationMatcher: { keys: ['a'] } } } }],
    },
  },
  { apiVersionKindMatcher: { apiVersion: 'v1', kind: 'Secret' } },
  { emptyFieldMatcher: { path: ['data'] } },
];

documents(
  'kapp Configs',
  config({
    rebaseRules: [
      { path: ['a', { allIndexes: true }, { regex: 'a.*' }], type: 'copy', sources: ['new'], resourceMatchers },
    ],
    waitRules: [
      { conditionMatchers: [{ type: 'Ready', status: 'True', success: true, timeout: '1m' }], resourceMatchers },
    ],
    changeGroupBindings: [{ name: 'a/{name}', resourceMatchers }],
    changeRuleBindings: [{ rules: ['upsert after upserting a'], ignoreIfCyclical: true, resourceMatchers }],
    additionalLabels: { a: 'b' },
    preflightRules: [{ name: 'PermissionValidation' }],
  }),
  async (value) => {
    const { rebaseRules } = await parseConfig(manifestsOf(value), undefined);
    return rebaseRules.map(({ matches }) => matches(configMap('a')));
  },
);

const annotations = {
  ...kapp({ 'update-strategy': 'skip', 'num-versions': '2', 'renew-duration': '1h', 'change-group': 'a/{name}' }),
  ...kapp({ 'change-rule.a': 'delete before deleting a' }),
  'strake.dev/check.a': 'data.key.startsWith("v") && [1, 2].all(n, n > 0)',
};

documents('annotations', configMap('a', undefined, { annotations }), async (value) => {
  const manifests = manifestsOf(value);
  const rules = await loadHealthRules(manifests, []);
  return Promise.all(
    manifests.map(async (manifest) => [
      parseDirectives(manifest),
      parseOrdering(manifest),
      await assess(manifest.resource, rules),
    ]),
  );
});

documents(
  'fetch steps',
  [
    { git: { url: 'https://git.test/a', refSelection: selection, subPath: 'a/b', secretRef }, path: 'one' },
    { http: { url: 'https://web.test/a.tgz', sha256: digest.slice(7) } },
    { imgpkgBundle: { image: 'registry.test/a', tagSelection: selection } },
    { helmChart: { name: 'a', version: '1.x', repository: { url: 'https://charts.test', secretRef } } },
    { inline: { paths: { 'a.yml': 'b' }, pathsFrom: [{ secretRef: { name: 'a', directoryPath: 'b' } }] } },
  ],
  parseFetchSteps,
);

documents(
  'template steps',
  [
    {
      ytt: { paths: ['a', '-'], fileMarks: ['a:type=data'], strict: true, valuesFrom: [{ secretRef }, { path: 'a' }] },
    },
    { helmTemplate: { name: 'a', path: 'b', kubernetesVersion: { version: '1.30.0' } } },
    { sops: { age: { privateKeysSecretRef: secretRef }, paths: ['a'] } },
    { cue: { inputExpression: 'a', outputExpression: 'b' } },
    { kbld: { paths: ['-'] } },
  ],
  parseTemplateSteps,
);

documents(
  'vendir configs',
  {
    ...{ apiVersion: 'vendir.k14s.io/v1alpha1', kind: 'Config' },
    directories: [
      {
        path: 'a',
        contents: [{ path: 'b', git: { url: 'https://git.test/a', ref: 'main' }, includePaths: ['**/*.yml'] }],
      },
      { path: 'c', permissions: 448, contents: [{ path: '.', directory: { path: 'd' }, newRootPath: 'e' }] },
    ],
  },
  (value) => parseVendirConfig(value, { path: [] }),
);

documents(
  'kbld configs',
  {
    ...{ apiVersion: 'kbld.k14s.io/v1alpha1', kind: 'Config', keys: ['a'] },
    overrides: [
      { image: 'a', newImage: 'b', preresolved: true },
      { imageRepo: 'a', newImage: 'b', tagSelection: selection },
    ],
    searchRules: [{ keyMatcher: { path: ['a', { allIndexes: true }] }, updateStrategy: { yaml: { searchRules: [] } } }],
  },
  (value) => new KbldConfig().consume(value, origin),
);

documents(
  'image locks',
  {
    apiVersion: 'imgpkg.carvel.dev/v1alpha1',
    kind: 'ImagesLock',
    images: [{ image: `a@${digest}`, annotations: { a: 'b' } }],
  },
  (value) => parseLock(json(value), 'images.yml'),
);

const blob = { mediaType: 'application/vnd.oci.image.config.v1+json', digest, size: 2, annotations: { a: 'b' } };

documents(
  'OCI manifests',
  { schemaVersion: 2, mediaType: 'application/vnd.oci.image.manifest.v1+json', config: blob, layers: [blob] },
  (value) => parseManifest(Buffer.from(json(value)), 'the manifest'),
);

documents('patches', { patches: [{ patch: '[]', target: { kind: 'Secret' }, options: {} }] }, (value) =>
  parsePatches([{ name: 'patches', content: json(value), secret: true }]),
);

documents(
  'values schemas',
  {
    type: 'object',
    required: ['a'],
    additionalProperties: false,
    properties: {
      a: { type: 'string', pattern: '^a+$', enum: ['a'], default: 'a', description: 'An a' },
      b: { type: 'array', maxItems: 2, items: { $ref: '#/definitions/c' } },
    },
    definitions: { c: { oneOf: [{ type: 'integer', minimum: 1, multipleOf: 1 }, { not: {} }] } },
  },
  async (openAPIv3) => {
    if (openAPIv3?.constructor !== Object) return undefined;
    defaultValuesFile(openAPIv3);
    await checkValues({ a: 'a', b: [1] }, { refName: 'a', version: '1.0.0', valuesSchema: { openAPIv3 } });
    return true;
  },
);
