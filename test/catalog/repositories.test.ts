import { describe, expect, test } from 'vitest';
import {
  followingAnnotations,
  followingStepOf,
  hasAddressFromCatalog,
} from '../../src/installs/repositories/following.ts';
import { settingsOf, specOf } from '../../src/server/repositories/settings.ts';
import { mayBeSentTo } from '../../src/sources/index.ts';
import { leftOutBy } from '../../web/src/repositories/login-draft.ts';

const [old, moved] = ['https://old.example.com', 'https://new.example.com'];

const repository = (spec: object, { name = 'shelf', namespace = 'shop', condition = 'ReconcileSucceeded' } = {}) => ({
  metadata: { namespace, name, generation: 1 },
  spec,
  status: { observedGeneration: 1, conditions: [{ type: condition, status: 'True' }], charts: [{ name: 'web' }] },
});

const release = (chart = {}, annotations = {}, spec = {}) => ({
  metadata: { namespace: 'shop', name: 'web', annotations },
  spec: { serviceAccountName: 'deployer', forProvider: { chart: { repository: old, name: 'web', ...chart } }, ...spec },
});

const following = (namespace = 'shop') => followingAnnotations(repository({}, { namespace }), release());
const login = (name: string) => ({ secretRef: { name } });

describe('a Release', () => {
  test.for([
    ['follows a new address', release({}, following()), [repository({ url: moved })], moved],
    [
      'follows a paused repository',
      release({}, following()),
      [repository({ url: moved, paused: true }, { condition: 'none' })],
      moved,
    ],
    [
      'follows one that it names by hand',
      release({}, { 'strake.dev/helm-repository': 'shelf' }),
      [repository({ url: moved })],
      moved,
    ],
    ['has nothing to do at the same address', release({}, following()), [repository({ url: `${old}/` })], undefined],
    [
      'waits for the new address to work',
      release({}, following()),
      [repository({ url: moved }, { condition: 'ReconcileFailed' })],
      undefined,
    ],
    ['does not follow a namesake', release({}, following('global')), [repository({ url: moved })], undefined],
    [
      'keeps an address that someone set',
      release({ repository: 'https://own.example.com' }, following()),
      [repository({ url: moved })],
      undefined,
    ],
    [
      'keeps a login of its own from a new address',
      release({ pullSecretRef: { name: 'own' } }, following()),
      [repository({ url: moved })],
      undefined,
    ],
    ['keeps to one archive', release({ url: `${old}/web.tgz` }, following()), [repository({ url: moved })], undefined],
    ['is known by its address', release(), [repository({ url: old })], 'noted'],
    [
      'is known by the login that was made for it',
      release({ pullSecretRef: { name: 'shelf-helm-login' } }),
      [repository({ url: moved, ...login('shelf-helm-login') })],
      moved,
    ],
    [
      'is not known by any other login',
      release({ pullSecretRef: { name: 'all' } }),
      [repository({ url: moved, ...login('all') })],
      undefined,
    ],
    [
      'is not known by an address that two have',
      release(),
      [repository({ url: old }), repository({ url: old }, { name: 'twin' })],
      undefined,
    ],
    [
      'is not known by a repository without its chart',
      release({ name: 'other' }),
      [repository({ url: old })],
      undefined,
    ],
    [
      'is not known if it has a provider config',
      release({}, {}, { serviceAccountName: undefined }),
      [repository({ url: old })],
      undefined,
    ],
    [
      'stays alone once its annotation is taken out',
      release({}, { 'strake.dev/followed-address': '0' }),
      [repository({ url: old })],
      undefined,
    ],
  ])('%s', ([, given, repositories, expected]) => {
    const step = followingStepOf(given, repositories);
    expect(step && (step.patch.spec?.forProvider.chart.repository ?? 'noted')).toBe(expected);
  });

  test.for([
    [['strake-package'], true],
    [['kubectl-edit'], false],
    [['strake-package', 'kustomize-controller'], false],
    [[], false],
  ])('whose address is managed by %j has it from the catalog: %s', ([managers, expected]) => {
    const fieldsV1 = { 'f:spec': { 'f:forProvider': { 'f:chart': { 'f:repository': {} } } } };
    const managedFields = [
      { manager: 'strake-controller', fieldsV1: {} },
      ...managers.map((manager) => ({ manager, fieldsV1 })),
    ];
    expect(hasAddressFromCatalog({ metadata: { managedFields } })).toBe(expected);
  });
});

test.for([
  ['charts.example.com', 'https://Charts.example.com:443/stable', true],
  ['charts.example.com', 'oci://charts.example.com/stable', true],
  ['charts.example.com', 'git@charts.example.com:team/packages.git', true],
  ['http://charts.example.com', 'https://charts.example.com', true],
  ['docker.io', 'index.docker.io', true],
  ['[::1]:5000', 'oci://[::1]:5000/charts', true],
  ['charts.example.com', 'http://charts.example.com', false],
  ['charts.example.com', 'https://charts.example.com:8443', false],
  ['charts.example.com', 'https://charts.example.com@other.example.com', false],
  ['charts.example.com', 'https://charts.example.com.other.example.com', false],
  ['charts', 's3://charts', false],
])('a login for %s goes to %s: %s', ([server, address, expected]) => {
  expect(mayBeSentTo({ data: { token: Buffer.from('x') }, servers: [server] }, address)).toBe(expected);
});

test.for([
  { url: old, charts: [], insecureSkipTLSVerify: false, paused: false },
  { fetch: { imgpkgBundle: { image: 'example.com/packages', ...login('a') } } },
  { fetch: { image: { url: 'example.com/packages', tagSelection: { semver: { prereleases: {} } } } } },
  {
    fetch: { git: { url: 'https://ann:sesame@example.com/a.git', refSelection: { semver: {} }, lfsSkipSmudge: true } },
  },
  { fetch: { http: { url: 'https://example.com/a.tgz?key=1', sha256: 'a'.repeat(64), subPath: '' } } },
])('an edit of the sync period changes nothing else of %j', (spec) => {
  const live = { metadata: { name: 'shelf' }, spec };
  const form = { charts: [], ...settingsOf(live), syncPeriod: '1h' };
  const secretName = spec.fetch?.imgpkgBundle?.secretRef.name;
  expect(specOf(form, secretName, live)).toEqual({ ...spec, syncPeriod: '1h' });
});

test('the form tells which namespaces a sharing leaves out', () => {
  expect(leftOutBy('shop, team-* (', ['shop', 'shops', 'team-a', 'blog', 'blog'])).toEqual(['shops', 'blog']);
});
