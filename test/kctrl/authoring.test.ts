import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { findValueProblems } from '../../src/catalog/index.ts';
import { chartSchema } from '../../src/catalog/values/chart-schema.ts';
import { parseYaml } from '../../src/manifest/index.ts';
import { filesIn, folderOf, packed, writeFiles } from '../support/files.ts';
import { startRegistry } from '../support/registry.ts';
import { respond, startWebServer } from '../support/servers.ts';
import { strake } from '../support/strake.ts';
import { fails, pushImage, shopTemplates, succeeds, words } from './support.ts';

let registry: Awaited<ReturnType<typeof startRegistry>>;
let web: Awaited<ReturnType<typeof pushImage>>;
beforeAll(async () => {
  registry = await startRegistry();
  web = await pushImage(registry, 'images/web', '1.0');
});
afterAll(() => registry.stop());

const run = (cwd, line) => strake(['package', ...words(line)], { cwd });
const yamlIn = (...path) => parseYaml(readFileSync(join(...path), 'utf8'), 'file');
const artifact = (folder) => yamlIn(folder, 'carvel-artifacts/packages/shop.example.com/package.yml')[0];

/** As kctrl leaves them after `init`: with empty fields, and nothing yet about a release. */
const kctrlProject = ({
  template = [{ ytt: { paths: ['config'] } }, { kbld: {} }],
  includePaths = ['config'],
} = {}) => ({
  ...shopTemplates(web.tagged),
  'package-build.yml': {
    apiVersion: 'kctrl.carvel.dev/v1alpha1',
    kind: 'PackageBuild',
    metadata: { creationTimestamp: null, name: 'shop.example.com' },
    spec: {
      template: {
        spec: {
          app: { spec: { deploy: [{ kapp: {} }], template } },
          export: [
            { imgpkgBundle: { image: `${registry.host}/packages/shop`, useKbldImagesLock: true }, includePaths },
          ],
        },
      },
    },
  },
  'package-resources.yml': `apiVersion: data.packaging.carvel.dev/v1alpha1
kind: Package
metadata: {creationTimestamp: null, name: shop.example.com.0.0.0}
spec: {refName: shop.example.com, version: 0.0.0, releasedAt: null, licenses: [MIT], valuesSchema: {openAPIv3: null}}

---
apiVersion: data.packaging.carvel.dev/v1alpha1
kind: PackageMetadata
metadata: {creationTimestamp: null, name: shop.example.com}
spec: {displayName: Shop}
`,
});

test("a release of kctrl's project locks its images, and describes its values", async () => {
  const folder = folderOf(kctrlProject());

  await succeeds(run('/', `release --chdir ${folder} -v 1.0.0+a.1 --repo-output repo`));

  const { metadata, spec } = artifact(folder);
  expect(metadata.name).toMatch(/^shop\.example\.com\.1\.0\.0-a\.1-\w+$/);
  expect(spec).toMatchObject({ version: '1.0.0+a.1', licenses: ['MIT'], releasedAt: expect.stringMatching(/Z$/) });
  expect(spec.valuesSchema.openAPIv3.properties.replicas).toEqual({
    type: 'integer',
    description: 'How many pods serve',
    default: 1,
  });
  expect(spec.template.spec.template.at(-1)).toEqual({ kbld: { paths: ['-', '.imgpkg/images.yml'] } });
  expect(yamlIn(folder, 'repo/packages/shop.example.com/1.0.0+a.1.yml')[0].metadata.name).toBe(
    'shop.example.com.1.0.0+a.1',
  );

  const pulled = join(folderOf(), 'bundle');
  await succeeds(strake(['bundle', 'pull', '-b', spec.template.spec.fetch[0].imgpkgBundle.image, '-o', pulled]));
  expect(Object.keys(filesIn(pulled))).toEqual(['.imgpkg/images.yml', 'config/schema.yml', 'config/web.yml']);
  expect(yamlIn(pulled, '.imgpkg/images.yml')[0].images.map(({ image }) => image)).toEqual([web.ref]);
});

test('build values bring images to light, and stay out of the Package', async () => {
  const extra = await pushImage(registry, 'images/cache', '7');
  const folder = folderOf({
    ...kctrlProject(),
    'config/cache.yml': `#@ load("@ytt:data", "data")
#@ if/end data.values.replicas > 1:
---
{apiVersion: v1, kind: Pod, metadata: {name: cache}, spec: {containers: [{name: cache, image: "${extra.tagged}"}]}}
`,
    'all.yml': 'replicas: 2',
  });

  const { images } = JSON.parse(await succeeds(run(folder, 'release -v 1.0.0 --build-values all.yml --json')));

  expect(images.map(({ lockedTo }) => lockedTo)).toEqual([extra.ref, web.ref]);
  expect(artifact(folder).spec.template.spec.template[0]).toEqual({ ytt: { paths: ['config'] } });
});

test('a value that an installer must give fails a release, unless validations are off', async () => {
  const schema = '#@data/values-schema\n---\nreplicas: 1\n#@schema/validation min_len=1\ngreeting: ""\n';
  const folder = folderOf({ ...kctrlProject(), 'config/schema.yml': schema });

  expect(await fails(run(folder, 'release -v 1.0.0'))).toContain('greeting');
  await succeeds(run(folder, 'release -v 1.0.0 --build-ytt-validations=false --openapi-schema=false'));

  expect(artifact(folder).spec.valuesSchema).toEqual({ openAPIv3: null });
});

test.for([
  { name: 'a version with a v', flags: '-v v1.0.0', error: 'with no v in front' },
  { name: 'a repository with a tag', flags: '-v 1.0.0 --image localhost/shop:1', error: 'has a tag or a digest' },
  { name: 'a path outside', project: { includePaths: ['../x'] }, error: /package-build.yml:\d+.*outside the project/ },
  { name: 'a misspelt step', project: { template: [{ yt: {} }] }, error: 'did you mean ytt?' },
  {
    name: 'a bundle that lacks a template',
    project: {
      template: [{ ytt: { paths: ['config/web.yml', 'config/schema.yml'] } }],
      includePaths: ['config/web.yml'],
    },
    error: 'not from its includePaths alone',
  },
])('a release refuses $name, and writes nothing', async ({ flags = '-v 1.0.0', project, error }) => {
  const folder = folderOf(kctrlProject(project));

  expect(await fails(run(folder, `release ${flags}`))).toMatch(error);

  expect(existsSync(join(folder, 'carvel-artifacts'))).toBe(false);
});

test('init names the flag that it lacks, and never replaces a project', async () => {
  const folder = folderOf(shopTemplates(web.tagged));
  expect(await fails(run(folder, 'init'))).toContain('--package');
  expect(await fails(run(folder, 'init -p shop'))).toContain('three or more');
  await succeeds(run(folder, 'init -p shop.example.com'));
  const before = filesIn(folder);

  await succeeds(run(folder, 'init'));
  expect(await fails(run(folder, 'init -p other.example.com'))).toContain('never replaced');

  expect(filesIn(folder)).toEqual(before);
  expect(await fails(run(folder, 'release -v 1.0.0'))).toContain('--image');
});

test('init fetches a chart, and again when vendir.yml has changed', async ({ onTestFinished }) => {
  const versions = ['1.0.0', '2.0.0'];
  const chart = (version) => packed({ 'shop/Chart.yaml': { apiVersion: 'v2', name: 'shop', version } });
  const files = Object.fromEntries(versions.map((version) => [`/${version}.tgz`, chart(version)]));
  const index = { entries: { shop: versions.map((version) => ({ name: 'shop', version, urls: [`${version}.tgz`] })) } };
  const server = await startWebServer(({ url }, response) =>
    files[url] ? response.end(files[url]) : respond(response, 200, index),
  );
  onTestFinished(() => server.stop());
  const folder = folderOf();

  await succeeds(
    run(folder, `init -p shop.example.com --helm-repository ${server.url} --chart shop --chart-version 1.0.0`),
  );
  writeFiles(folder, { 'vendir.yml': filesIn(folder)['vendir.yml'].replace('1.0.0', '2.0.0') });
  await succeeds(run(folder, 'init'));

  expect(yamlIn(folder, 'upstream/Chart.yaml')[0].version).toBe('2.0.0');
  expect(yamlIn(folder, 'package-build.yml')[0].spec.template.spec.app.spec.template).toEqual([
    { helmTemplate: { path: 'upstream' } },
    { ytt: { paths: ['-'] } },
    { kbld: {} },
  ]);
});

test("a chart's values imply a schema that takes what Helm takes", async () => {
  const values =
    '# -- How many\n# pods\nreplicas: 1\nresources: {}\n  # cpu: 1\nimage:\n  # Its tag\n  tag: ""\nextra:\n';

  const schema = chartSchema(folderOf({ 'values.yaml': values }));

  expect(schema.properties.replicas).toMatchObject({ type: 'integer', default: 1, description: 'How many pods' });
  expect(schema.properties.image).toMatchObject({
    description: undefined,
    properties: { tag: { description: 'Its tag' } },
  });
  expect(await findValueProblems({ replicas: null, resources: { cpu: 1 }, extra: [1], more: true }, schema)).toEqual(
    [],
  );
  expect(await findValueProblems({ replicas: 'two' }, schema)).toHaveLength(1);
});

test("a chart's own schema demands only what its defaults do not give", async () => {
  const own = { type: 'object', required: ['image', 'host'], properties: { image: { type: 'string' } } };

  const schema = chartSchema(folderOf({ 'values.schema.json': JSON.stringify(own), 'values.yaml': 'image: web' }));

  expect(schema).toMatchObject({ required: ['host'], properties: { image: { default: 'web' } } });
});

test('a repository release remembers its name and registry, and refuses a version that is there twice', async () => {
  const folder = folderOf(kctrlProject());
  const repository = join(folder, 'repo');
  expect(await fails(run(folder, `repository release -r shops --image ${registry.host}/repo`))).toContain(
    '--repo-output',
  );
  await succeeds(run(folder, 'release -v 1.0.0 --repo-output repo'));

  await succeeds(run(repository, `repo release -v 1.0.0 -r shops --image ${registry.host}/repo`));
  await succeeds(run(repository, 'repo release -v 1.0.1'));

  expect(yamlIn(repository, 'package-repository.yml')[0]).toMatchObject({
    metadata: { name: 'shops', annotations: { 'kctrl.carvel.dev/repository-version': '1.0.1' } },
    spec: { fetch: { imgpkgBundle: { image: expect.stringContaining(`${registry.host}/repo@sha256:`) } } },
  });
  writeFiles(repository, { 'packages/copy.yml': filesIn(repository)['packages/shop.example.com/1.0.0.yml'] });
  expect(await fails(run(repository, 'repo release'))).toContain('shop.example.com 1.0.0 is there twice');
});
