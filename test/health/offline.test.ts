import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { config, object, widgets, yaml } from '../deploy/support.ts';
import { strake } from '../support/strake.ts';
import { condition } from './objects.ts';

async function judged(input: string) {
  const { code, stdout, stderr } = await strake(['health', '-f', '-', '--json'], { input });
  expect(code, stderr).toBe(0);
  return stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

test('strake health judges each object in order, by the CRDs, checks and wait rules beside it', async () => {
  const { crd, version, widget } = widgets({ namespace: 'shop' });
  const additionalPrinterColumns = [{ name: 'Phase', jsonPath: '.status.phase' }];
  const waitRule = {
    resourceMatchers: [{ kindNamespaceNameMatcher: { kind: 'Widget', namespace: 'shop', name: 'ruled' } }],
    conditionMatchers: [condition('Spent=True', { failure: true })],
  };
  const objects = [
    widget('new'),
    widget(
      'checked',
      {},
      { status: { phase: 'Running' }, annotations: { 'strake.dev/check.big': 'status.phase == "Big"' } },
    ),
    config({ waitRules: [waitRule] }),
    widget('ruled', {}, { namespace: 'shop', status: { conditions: [condition('Spent=True')] } }),
    widget('done', {}, { status: { phase: 'Running' } }),
    object('other.example.com/v1', 'Gadget', 'undefined', { spec: {} }),
    crd([version('v1', { additionalPrinterColumns })]),
  ];

  expect(await judged(yaml(objects))).toMatchObject([
    { name: 'new', state: 'waiting', cause: 'its controller has not yet reported a status' },
    { name: 'checked', state: 'waiting', cause: expect.stringContaining('check big does not hold') },
    { name: 'ruled', state: 'failed', cause: 'Spent is True' },
    { name: 'done', state: 'ready', cause: '' },
    { name: 'undefined', state: 'unknown' },
    { kind: 'CustomResourceDefinition', state: 'waiting' },
  ]);
});

test('strake health masks the values of the Secrets that it is given', async () => {
  const objects = [
    object('example.com/v1', 'Widget', 'a', { status: { phase: 'Failed', message: 'Tr0ub4dor is refused' } }),
    object('v1', 'Secret', 'login', { stringData: { password: 'Tr0ub4dor' } }),
  ];
  expect((await judged(yaml(objects)))[0].cause).toBe('phase is Failed: (masked) is refused');
});

test('strake health names the line of a check that does not parse', async () => {
  const input = yaml([object('v1', 'ConfigMap', 'a', { annotations: { 'strake.dev/check.a': 'data.(' } })]);
  const { code, stderr } = await strake(['health', '-f', '-'], { input });
  expect([code, stderr]).toEqual([1, expect.stringMatching(/stdin:\d+.*is not a valid CEL expression/s)]);
});

const samplesFile = '../shared/corpus/health/samples.jsonl';

/** The groups whose rules must agree with every sample. */
const mainGroups =
  /^(gateway\.networking\.k8s\.io|monitoring\.coreos\.com|argoproj\.io|cert-manager\.io|external-secrets\.io|bitnami\.com|kafka\.strimzi\.io|elasticsearch\.k8s\.elastic\.co|postgresql\.cnpg\.io|.*\.(crossplane|upbound)\.io|keda\.sh|rabbitmq\.com|ceph\.rook\.io|opentelemetry\.io|snapshot\.storage\.k8s\.io|route\.openshift\.io|operators\.coreos\.com|acid\.zalan\.do|operator\.victoriametrics\.com|flagger\.app|projectcontour\.io|(.*\.)?cluster\.x-k8s\.io|.*\.fluxcd\.io)\//;

const disputed = {
  'kafka.strimzi.io/KafkaBridge/testdata/healthy.yaml': 'it is being deleted, and its status is 11 generations old',
  'kafka.strimzi.io/KafkaConnector/testdata/healthy.yaml': 'it is being deleted, and its status is 24 generations old',
  'projectcontour.io/HTTPProxy/testdata/parent_child.yaml':
    'Contour calls it invalid, and does not serve the include that is missing',
};

describe.skipIf(!existsSync(samplesFile))("samples with Argo CD's contributors' verdicts (needs ../shared)", () => {
  test('few are misjudged, and none of the main groups but the disputed', async () => {
    const samples = readFileSync(samplesFile, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const verdicts = await judged(samples.map((sample) => JSON.stringify(sample.object)).join('\n'));
    const isHealthy = ({ verdict }) => verdict === 'Healthy';
    const wrong = samples.filter((sample, index) => isHealthy(sample) !== (verdicts[index].state === 'ready'));
    const shareWrong = (among) => wrong.filter(among).length / samples.filter(among).length;

    expect(shareWrong((sample) => !isHealthy(sample))).toBeLessThan(0.2);
    expect(shareWrong(isHealthy)).toBeLessThan(0.07);
    expect(wrong.filter((sample) => mainGroups.test(sample.object.apiVersion)).map(({ name }) => name)).toEqual(
      Object.keys(disputed),
    );
    // What is only under way may never end a wait.
    expect(
      samples.filter(({ verdict }, index) => verdict !== 'Degraded' && verdicts[index].state === 'failed'),
    ).toEqual([]);
  });
});
