import { beforeAll, describe, expect, test } from 'vitest';
import { isStillCurrent, kappControllerVersion, parseTemplateSteps } from '../../src/render/index.ts';
import { chart, configMap, contextOf, failure, rendered, usePrograms, yaml } from './support.ts';

beforeAll(() => usePrograms('helm', 'kustomize'));

const schema = '#@data/values-schema\n---\n#@schema/type any=True\nanything: null\ngreeting: hello\n';
const echo = '#@ load("@ytt:data", "data")\n--- #@ data.values\n';
const downward = (...items) => [{ ytt: { valuesFrom: [{ downwardAPI: { items } }] } }];

describe('a spec is refused', () => {
  test.for([
    [[], 'spec.template must be a list of at least one step'],
    [[{}], 'spec.template[0] needs one of ytt, helmTemplate'],
    [[{ ytt: {}, kbld: {} }], 'has both ytt and kbld'],
    [[{ jsonnet: {} }], 'spec.template[0].jsonnet is not supported'],
    [[{ ytt: {} }, { ytt: { path: ['a'] } }], 'spec.template[1].ytt.path is not a known field'],
    [[{ ytt: { paths: 'config' } }], 'ytt.paths must be a list'],
    [[{ ytt: { paths: ['a/../../b'] } }], 'must stay inside what was fetched'],
    [[{ helmTemplate: { valuesFrom: [{ path: '../v.yml' }] } }], 'valuesFrom[0].path must stay inside'],
    [[{ helmTemplate: { valuesFrom: [{ secretRef: {} }] } }], 'secretRef.name is required'],
    [[{ sops: { age: {} } }], 'privateKeysSecretRef must be a map'],
    [downward({ name: 'a..b', fieldPath: 'metadata.name' }), 'one dot between them'],
    [downward({ name: 'a', fieldPath: 'spec.fetch' }), "one field of the App's metadata"],
  ])('%j', ([template, message]) => {
    expect(() => parseTemplateSteps(template)).toThrow(message);
  });
});

describe('ytt', () => {
  test('takes inline files after its paths, from the spec, Secrets and ConfigMaps', async () => {
    const overlay = (key) =>
      `#@ load("@ytt:overlay", "overlay")\n#@overlay/match by=overlay.all\n---\ndata:\n  order:\n  - ${key}\n`;
    const pathsFrom = [{ secretRef: { name: 's', directoryPath: 'z' } }, { configMapRef: { name: 'c' } }];
    const template = [{ ytt: { paths: ['config'], inline: { paths: { 'm.yml': overlay('spec') }, pathsFrom } } }];
    const objects = { secrets: { s: { 'a.yml': overlay('secret') } }, configMaps: { c: { 'b.yml': overlay('map') } } };

    const files = { 'config/z.yml': { data: { order: [] } }, 'other.yml': { left: 'out' } };
    expect((await rendered(template, files, objects)).documents).toEqual([
      { data: { order: ['map', 'spec', 'secret'] } },
    ]);
  });

  test('loads libraries and data by their paths under the folder, and obeys file marks', async () => {
    const files = {
      'config/lib/names.star': 'name = "web"',
      'config/text.txt': 'text',
      'config/skip.yml': 'not: wanted',
      'config/main.yml':
        '#@ load("lib/names.star", "name")\n#@ load("@ytt:data", "data")\na: #@ name\nb: #@ data.read("text.txt")\n',
    };
    const template = [{ ytt: { paths: ['config/'], fileMarks: ['skip.yml:exclude=true'] } }];
    expect((await rendered(template, files)).documents).toEqual([{ a: 'web', b: 'text' }]);
  });

  test('reports the file and line of an error', async () => {
    const error = await failure(
      rendered([{ ytt: { paths: ['config'] } }], { 'config/a.yml': 'a: 1\nb: #@ nothing\n' }),
    );
    expect(error.at).toMatchObject({ file: expect.stringContaining('a.yml'), line: 2 });
  });

  test('runs where the caller says', async () => {
    const ytt = async (job) => yaml({ files: structuredClone(job).files.length });
    expect((await rendered([{ ytt: {} }], { 'a.yml': '', 'b.yml': '' }, { jobs: { ytt } })).documents).toEqual([
      { files: 2 },
    ]);
  });

  test('suggests a path that is close to a missing one', async () => {
    const error = await failure(rendered([{ ytt: { paths: ['confg'] } }], { 'config/a.yml': 'a: b' }));
    expect(error.waysOn).toEqual(['did you mean config?']);
  });
});

describe('the downward API', () => {
  const app = { name: 'shop', namespace: 'store', uid: 'u-1', labels: { 'a.b/c': 'yes' }, annotations: { note: '1' } };
  test.for([
    [{ fieldPath: 'metadata.name' }, 'shop'],
    [{ fieldPath: '{.metadata.uid}' }, 'u-1'],
    [{ fieldPath: '.metadata.labels' }, { 'a.b/c': 'yes' }],
    [{ fieldPath: "metadata.labels['a.b/c']" }, 'yes'],
    [{ fieldPath: "metadata.labels['a\\.b/c']" }, 'yes'],
    [{ fieldPath: 'metadata.labels.a\\.b/c' }, 'yes'],
    [{ fieldPath: 'metadata.annotations.note' }, '1'],
    [{ kubernetesVersion: {} }, '1.31.2'],
    [{ kubernetesVersion: { version: '1.2.3' } }, '1.2.3'],
    [{ kappControllerVersion: {} }, kappControllerVersion],
    [{ kubernetesAPIs: {} }, ['v1', 'example.com/v1']],
    [{ kubernetesAPIs: { groupVersions: ['a/v1'] } }, ['a/v1']],
  ])('gives %j', async ([item, value]) => {
    const { documents } = await rendered(
      downward({ name: 'anything.in\\.side', ...item }),
      { 's.yml': schema, 'e.yml': echo },
      { app },
    );
    expect(documents[0].anything).toEqual({ 'in.side': value });
  });

  test('fails on a label that the App lacks', async () => {
    const error = await failure(
      rendered(downward({ name: 'a', fieldPath: 'metadata.labels.tier' }), { 'e.yml': echo }),
    );
    expect(error.message).toContain('the App has no metadata.labels.tier');
  });
});

describe('steps chain', () => {
  const files = {
    ...chart(['greeting: {{ .Values.greeting }}', 'image: web'], 'chart/'),
    'values/schema.yml': schema,
    'values/echo.yml': echo,
    'overlay.yml':
      '#@ load("@ytt:overlay", "overlay")\n#@overlay/match by=overlay.all\n---\nmetadata:\n  name: renamed\n',
    'kustomization.yaml': { nameSuffix: '-prod' },
    'lock.yml': {
      apiVersion: 'kbld.k14s.io/v1alpha1',
      kind: 'Config',
      overrides: [{ image: 'web', newImage: 'example.com/web:1', preresolved: true }],
    },
  };

  test('in any order', async () => {
    const template = [
      { ytt: { paths: ['values'] } },
      { helmTemplate: { path: 'chart', valuesFrom: [{ path: '-' }] } },
      { ytt: { paths: ['-', 'overlay.yml'] } },
      { kustomize: {} },
      { kbld: { paths: ['-', 'lock.yml'] } },
      { ytt: {} },
    ];
    const { documents, warnings } = await rendered(template, files);
    expect(documents).toMatchObject([configMap('renamed-prod', { greeting: 'hello', image: 'example.com/web:1' })]);
    expect(warnings).toEqual([]);
  });

  test("with a warning where one's output is dropped", async () => {
    const { warnings } = await rendered([{ ytt: { paths: ['values'] } }, { kbld: { paths: ['lock.yml'] } }], files);
    expect(warnings).toEqual([expect.stringContaining('kbld (step 2) does not read the output')]);
  });

  test('but the first has nothing before it', async () => {
    expect((await failure(rendered([{ ytt: { paths: ['-'] } }], files))).message).toContain('there is none');
  });
});

describe('a fingerprint', () => {
  const valuesFrom = [
    { secretRef: { name: 's' } },
    { configMapRef: { name: 'c' } },
    {
      downwardAPI: {
        items: [
          { name: 'anything.a', fieldPath: 'metadata.labels.a' },
          { name: 'anything.v', kubernetesVersion: {} },
        ],
      },
    },
  ];
  const template = [{ ytt: { valuesFrom } }];
  const app = { name: 'shop', namespace: 'store', labels: { a: '1', b: '1' } };
  const world = { app, secrets: { s: { v: 'greeting: hunter2' } }, configMaps: { c: { v: '{}' } } };
  const refuse = () => Promise.reject(new Error('not to be asked'));

  test.for([
    { name: 'nothing changed', current: true },
    { name: 'a label that was not read', current: true, change: { app: { ...app, labels: { a: '1', b: '2' } } } },
    {
      name: 'APIs that were not read',
      current: true,
      change: { cluster: { version: async () => 'v1.31.2', apis: refuse } },
    },
    { name: 'a label that was read', current: false, change: { app: { ...app, labels: { a: '2' } } } },
    { name: 'the Secret', current: false, change: { secrets: { s: { v: 'greeting: hunter3' } } } },
    { name: 'a key more in the ConfigMap', current: false, change: { configMaps: { c: { v: '{}', w: '' } } } },
    { name: 'a deleted Secret', current: false, change: { secrets: {} } },
    { name: "the cluster's version", current: false, change: { cluster: { version: async () => 'v1.32.0' } } },
    { name: 'the files', current: false, contentId: 'other' },
    { name: 'the steps', current: false, steps: [{ ytt: { valuesFrom, paths: ['.'] } }] },
  ])('notices what matters: $name', async ({ current, change, contentId = 'files', steps = template }) => {
    const { fingerprint } = await rendered(template, { 's.yml': schema, 'e.yml': echo }, world);
    const stored = JSON.parse(JSON.stringify(fingerprint));

    const subject = { steps: parseTemplateSteps(steps), contentId };
    expect(await isStillCurrent(stored, subject, contextOf({ ...world, ...change }))).toBe(current);
  });

  test('is salted, so that two of them do not show that a value is the same', async () => {
    const digest = async () => (await rendered(template, { 's.yml': schema }, world)).fingerprint.reads[0].digest;
    expect(await digest()).not.toBe(await digest());
  });

  test('is not taken for outdated when a question fails', async () => {
    const { fingerprint } = await rendered(template, { 's.yml': schema }, world);
    const subject = { steps: parseTemplateSteps(template), contentId: 'files' };
    const context = contextOf({ ...world, cluster: { version: refuse } });
    await expect(isStillCurrent(fingerprint, subject, context)).rejects.toThrow('not to be asked');
  });
});

describe('an error hides', () => {
  const fromSecret = [{ secretRef: { name: 's' } }];
  test.for([
    {
      name: 'a value of the wrong type',
      step: { ytt: { valuesFrom: fromSecret } },
      text: 'greeting: [hunter2-hunter2]',
    },
    {
      name: 'a file that does not parse',
      step: { ytt: { valuesFrom: fromSecret } },
      text: 'greeting: "hunter2-hunter2',
    },
    {
      name: 'a template in a Secret',
      step: { ytt: { inline: { pathsFrom: fromSecret } } },
      text: '#@ p = "hunter2"\n#@ fail(p)',
    },
    {
      name: 'values that Helm cannot read',
      step: { helmTemplate: { valuesFrom: fromSecret } },
      text: 'a: !!int hunter2-hunter2',
    },
  ])('$name', async ({ step, text }) => {
    const files = step.ytt ? { 's.yml': schema } : chart(['a: b']);
    const error = await failure(rendered([step], files, { secrets: { s: { 'v.yml': text } } }));
    expect(error.code).toBe('invalid');
    expect(error.text).not.toContain('hunter2');
    expect(error.cause).toBeUndefined();
  });
});
