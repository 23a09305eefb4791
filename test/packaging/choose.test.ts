import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { appOf, packageName } from '../../src/api/index.ts';
import { choosePackage, mergeCatalog } from '../../src/catalog/index.ts';
import { aMetadata, anInstall, aPackage, refName } from './objects.ts';

const needsKubernetes = (constraints: string) => ({ kubernetesVersionSelection: { constraints } });
const offered = [
  aPackage('4.0.0', { kappControllerVersionSelection: { constraints: '>=9.0.0' } }),
  aPackage('3.0.0', needsKubernetes('>=1.40.0')),
  aPackage('2.1.0-rc.1'),
  aPackage('2.0.0', needsKubernetes('>=1.34.3')),
  aPackage('1.0.0+build.10'),
  aPackage('1.0.0+build.2'),
  aPackage('1.0.0'),
];
const choose = (versionSelection, annotations = {}, versions = offered) =>
  choosePackage(versions, {
    packageRef: { refName, versionSelection },
    annotations,
    kubernetesVersion: async () => 'v1.34.3-eks-1',
  });

describe('choosing a version', () => {
  test.for([
    { selection: {}, chosen: '2.0.0' },
    { selection: { prereleases: {} }, chosen: '2.1.0-rc.1' },
    { selection: { prereleases: { identifiers: ['beta'] } }, chosen: '2.0.0' },
    { selection: { constraints: '2.1.0-rc.1' }, chosen: '2.1.0-rc.1' },
    { selection: { constraints: '1.x' }, chosen: '1.0.0+build.10' },
    { selection: { constraints: '1.0.0' }, chosen: '1.0.0' },
    { selection: {}, waives: 'kubernetes', chosen: '3.0.0' },
    { selection: {}, waives: 'kapp-controller', chosen: '4.0.0' },
  ])('$selection waiving $waives gives $chosen', async ({ selection, waives, chosen }) => {
    const annotations = waives && { [`packaging.carvel.dev/ignore-${waives}-version-selection`]: '' };
    expect((await choose(selection, annotations)).spec.version).toBe(chosen);
  });

  test('says what stood in the way of each version that the constraints admit', async () => {
    await expect(choose({ constraints: '>2.0.0' })).rejects.toMatchObject({
      code: 'not-found',
      message: expect.stringMatching(/^Expected to find at least one version/),
      details: [
        expect.stringContaining('on offer: 4.0.0, 3.0.0'),
        expect.stringContaining('4.0.0 needs kapp-controller >=9.0.0'),
        '3.0.0 needs Kubernetes >=1.40.0, not 1.34.3',
      ],
      waysOn: [expect.stringContaining('admit 2.1.0-rc.1'), expect.stringContaining('ignore-kubernetes')],
    });
  });

  test('names a package that is not there, a selection that is missing, and a constraint of npm', async () => {
    await expect(choose({}, {}, [])).rejects.toThrow(`Package ${refName} not found`);
    await expect(choose(undefined)).rejects.toThrow('spec.packageRef.versionSelection is missing');
    await expect(choose({ constraints: '^1.0.0' })).rejects.toMatchObject({ code: 'invalid' });
  });
});

test('every version gets a name of its own that Kubernetes allows', () => {
  const parts = fc
    .array(fc.stringMatching(/^[aA1-]{1,3}$/), { minLength: 1, maxLength: 3 })
    .map((all) => all.join('.'));
  const version = fc
    .tuple(fc.option(parts), fc.option(parts))
    .map(([prerelease, build]) => `1.0.0${prerelease ? `-${prerelease}` : ''}${build ? `+${build}` : ''}`);
  const property = fc.property(fc.uniqueArray(version, { minLength: 20 }), (versions) => {
    const names = versions.map((one) => packageName(refName, one));
    expect(new Set(names).size).toBe(versions.length);
    for (const name of names) expect(name).toMatch(/^web\.example\.com(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)+$/);
  });
  fc.assert(property, { seed: 1 });
  expect(packageName(refName, '1.2.3-rc.1')).toBe('web.example.com.1.2.3-rc.1');
});

test('the catalog is sorted, and what is local hides what is global', () => {
  const local = { packages: [aPackage('1.0.0', { releaseNotes: 'local' })], metadata: [] };
  const global = {
    packages: [aPackage('1.0.0'), aPackage('1.10.0'), aPackage('1.9.0')],
    metadata: [aMetadata(), aMetadata('api.example.com')],
  };

  const [api, web] = mergeCatalog([local, global]);

  expect(api).toMatchObject({ refName: 'api.example.com', versions: [] });
  expect(web.versions.map(({ spec }) => spec.releaseNotes ?? spec.version)).toEqual(['1.10.0', '1.9.0', 'local']);
});

describe('the App of an install', () => {
  const ext = (annotations: object) =>
    Object.fromEntries(Object.entries(annotations).map(([key, value]) => [`ext.packaging.carvel.dev/${key}`, value]));
  const secrets = (...names: string[]) => names.map((name) => ({ secretRef: { name } }));
  const appWith = (spec: object, annotations = {}) =>
    appOf(
      anInstall('shop', '1.0.0', { annotations, values: secrets('mine') }),
      aPackage('1.0.0', { template: { spec } }),
    );

  test("gives values to the first ytt or Helm step only, after the package's own and the annotations'", () => {
    const template = [{ sops: {} }, { helmTemplate: { valuesFrom: [{ path: 'own.yml' }] } }, { ytt: {} }, { ytt: {} }];
    const annotations = ext({
      'helm-template-values-from-secret-name': 'extra',
      'helm-template-name': 'release',
      'helm-template-namespace': 'there',
      'ytt-paths-from-secret-name.2': 'third',
      'ytt-paths-from-secret-name.10': 'second',
      'ytt-paths-from-secret-name': 'first',
    });

    expect(appWith({ template }, annotations).spec.template).toEqual([
      { sops: {} },
      {
        helmTemplate: {
          name: 'release',
          namespace: 'there',
          valuesFrom: [{ path: 'own.yml' }, ...secrets('extra', 'mine')],
        },
      },
      { ytt: { inline: { pathsFrom: secrets('first', 'second', 'third') } } },
      { ytt: {} },
    ]);
    expect(template[2]).toEqual({ ytt: {} });
  });

  test('gives values as ytt files when they are overlays', () => {
    const { spec } = appWith({ template: [{ ytt: {} }] }, ext({ 'ytt-data-values-overlays': '' }));
    expect(spec.template).toEqual([{ ytt: { inline: { pathsFrom: secrets('mine') } } }]);
  });

  test("sets each fetch step's Secret", () => {
    const fetch = [{ git: { url: 'u' } }, { helmChart: { repository: {} } }, { image: { secretRef: { name: 'own' } } }];
    const { spec } = appWith({ fetch }, ext({ 'fetch-0-secret-name': 'a', 'fetch-1-secret-name': 'b' }));
    expect(spec.fetch).toEqual([
      { git: { url: 'u', ...secrets('a')[0] } },
      { helmChart: { repository: secrets('b')[0] } },
      fetch[2],
    ]);
  });

  test('never takes an identity or a cluster from the Package', () => {
    const app = appWith(
      { serviceAccountName: 'admin', cluster: {}, noopDelete: true },
      { 'strake.dev/existing': 'refuse', other: 'x' },
    );
    expect(app.spec).toEqual({ serviceAccountName: 'deployer' });
    expect(app.metadata.annotations).not.toHaveProperty('other');
    expect(app.metadata.annotations).toMatchObject({
      'strake.dev/existing': 'refuse',
      'packaging.carvel.dev/package-ref-name': refName,
      'packaging.carvel.dev/package-version': '1.0.0',
    });
  });
});
