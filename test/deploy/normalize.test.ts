import fc from 'fast-check';
import { expect, test } from 'vitest';
import { normalize } from '../../src/deploy/prepare/normalize.ts';
import { withoutItemsRepeatedIn } from '../../src/deploy/prepare/repeats.ts';
import { withoutRepeatedVariables } from '../../src/deploy/prepare/variables.ts';
import { originNamed } from '../../src/manifest/index.ts';
import { deployment, object, service } from './support.ts';

const normalized = (resource, options?) => normalize({ resource, origin: originNamed('test') }, options);
const podOf = (workload) => workload.spec.template.spec;
const variables = (text: string) =>
  text.split(' ').map((pair) => {
    const [name, value] = pair.split('=');
    return value === '<secret>' ? { name, valueFrom: { secretKeyRef: { name: 'login', key: 'k' } } } : { name, value };
  });

test.for([
  { given: 'A=1 B=2 A=3', sent: 'A=3 B=2' },
  { given: 'A=1 B=2 A=$(B)', sent: 'B=2 A=$(B)' },
  { given: 'A=1 B=$(A) A=1', sent: 'A=1 B=$(A)' },
  { given: 'A=1 B=$(A) A=2 C=$(A)', sent: 'A=2 B=1 C=$(A)' },
  { given: 'A=1 A=$(A)2 A=$(A)3', sent: 'A=123' },
  { given: 'A=1 A=$$(A)', sent: 'A=$$(A)' },
  { given: 'A=<secret> A=x$(A)', sent: 'A_EARLIER=<secret> A=x$(A_EARLIER)' },
])('the variables $given are sent as $sent', ({ given, sent }) => {
  expect(withoutRepeatedVariables(variables(given))).toEqual(variables(sent));
});

test('a container gets the same values from its variables with each name once', () => {
  // As the kubelet does it: in order, on top of what envFrom gives, leaving an unknown reference as it is.
  const seen = (list) => {
    const values = { C: 'from envFrom' };
    for (const { name, value, valueFrom } of list) {
      const expand = (whole, key) => (key === undefined ? '$' : (values[key] ?? whole));
      values[name] = valueFrom ? `$(${valueFrom.key})` : value.replace(/\$\$|\$\(([^)]*)\)/g, expand);
    }
    return [values.A, values.B, values.C];
  };
  const name = fc.constantFrom('A', 'B', 'C');
  const text = fc.array(fc.constantFrom('x', 'y', '$', '$$', '$(A)', '$(B)', '$(C)', '(A)', '$('), { maxLength: 3 });
  const variable = fc.oneof(
    { weight: 4, arbitrary: fc.record({ name, value: text.map((parts) => parts.join('')) }) },
    fc.record({ name, valueFrom: fc.record({ key: name }) }),
  );
  const property = fc.property(fc.array(variable, { maxLength: 7 }), (list) => {
    const sent = withoutRepeatedVariables(list);
    expect(new Set(sent.map(({ name }) => name)).size).toBe(sent.length);
    expect(seen(sent)).toEqual(seen(list));
  });
  fc.assert(property, { seed: 7, numRuns: 1000 });
});

test.for([
  { name: 'is left out', live: 'A=1 B=2 A=3', manifest: 'A=1 B=2 A=3', sent: variables('B=2') },
  { name: 'is left out with what refers to it', live: 'A=1 B=$(A) A=3', manifest: 'A=1 B=$(A) A=3', sent: undefined },
  { name: 'is sent if its value changes', live: 'A=1 B=2 A=3', manifest: 'A=1 B=2 A=4', sent: variables('A=4 B=2') },
  { name: 'is sent if another is new', live: 'A=1 A=3', manifest: 'A=3 B=$(A)', sent: variables('A=3 B=$(A)') },
])('a variable that the live object repeats $name', ({ live, manifest, sent }) => {
  const web = (text) => deployment('web', { container: { env: variables(text) } });

  expect(podOf(withoutItemsRepeatedIn(web(live), normalized(web(manifest)))).containers[0].env).toEqual(sent);
});

test('a null is an absent field, and the empty text where texts are listed or mapped', () => {
  const container = { args: ['-p', null], env: [null], resources: { limits: { cpu: null } }, workingDir: null };
  const web = deployment('web', { labels: { a: null }, container, pod: { nodeSelector: { master: null } } });
  const rules = [{ apiGroups: [null], resourceNames: [null] }];
  const policy = object('networking.k8s.io/v1', 'NetworkPolicy', 'all', { spec: { ingress: [null], egress: null } });

  expect(normalized(web).metadata.labels).toEqual({ a: '' });
  expect(podOf(normalized(web))).toEqual({
    nodeSelector: { master: '' },
    containers: [{ name: 'main', image: 'example/web:1', args: ['-p', ''], env: [], resources: { limits: {} } }],
  });
  expect(normalized(object('rbac.authorization.k8s.io/v1', 'Role', 'r', { rules })).rules).toEqual([
    { apiGroups: [''], resourceNames: [''] },
  ]);
  expect(normalized(policy).spec).toEqual({ ingress: [{}] });
  expect(normalized(service('web', { selector: { a: null } })).spec.selector).toEqual({ a: '' });
  expect(normalized(service('web', { selector: { a: null } }), { nullLabels: 'absent' }).spec.selector).toEqual({});
  expect(normalized(deployment('web', { spec: { selector: { matchExpressions: null } } })).spec.selector).toEqual({});
});

test('a status is sent only where it is plain data', () => {
  const note = object('example.com/v1', 'Note', 'one', { status: { text: 'kept' } });

  expect([normalized(note).status, normalized(note, { plainStatus: true }).status]).toEqual([undefined, note.status]);
});
