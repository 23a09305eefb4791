// An application of any size, in the mix of kinds that real packages have. None of it starts a pod.
import { createHash } from 'node:crypto';
import { stringify } from 'yaml';

const rbacGroup = 'rbac.authorization.k8s.io';

/** Ten resources: a workload with its Service, identity, password and four files of settings. */
export function microservice(index, edition = 'first') {
  const name = `service-${index}`;
  const selector = { 'app.kubernetes.io/name': name };
  const metadata = { name, labels: selector };

  const settings = ['app', 'cache', 'logging', 'routes'].map((topic) => {
    const data = { edition: index === 0 && topic === 'app' ? edition : 'first' };
    for (let line = 1; line <= 20; line++)
      data[`option-${line}`] = `https://${name}.shop.example/${topic}/v${line}?retry=3`;
    return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { ...metadata, name: `${name}-${topic}` }, data };
  });
  const identity = [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    {
      apiVersion: `${rbacGroup}/v1`,
      kind: 'Role',
      metadata,
      rules: [{ verbs: ['get', 'watch'], apiGroups: [''], resources: ['endpoints'] }],
    },
    {
      apiVersion: `${rbacGroup}/v1`,
      kind: 'RoleBinding',
      metadata,
      subjects: [{ kind: 'ServiceAccount', name }],
      roleRef: { apiGroup: rbacGroup, kind: 'Role', name },
    },
  ];
  const podSpec = {
    serviceAccountName: name,
    containers: [
      {
        name: 'server',
        image: `images.example/shop/${name}:2.4.1`,
        envFrom: [{ secretRef: { name } }, { configMapRef: { name: `${name}-app` } }],
        ports: [{ containerPort: 3000 }],
        resources: { requests: { cpu: '0.25', memory: '128Mi' } },
      },
    ],
  };
  const template = { metadata: { labels: selector }, spec: podSpec };
  return [
    ...settings,
    ...identity,
    { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { DATABASE_PASSWORD: `not-a-real-one-${index}` } },
    { apiVersion: 'v1', kind: 'Service', metadata, spec: { selector, ports: [{ port: 80, targetPort: 3000 }] } },
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata,
      spec: { replicas: 0, selector: { matchLabels: selector }, template },
    },
  ];
}

/** Another `edition` differs in one value of one ConfigMap. */
export function workload(size, edition = 'first') {
  const resources = [];
  for (let index = 0; resources.length < size; index++) resources.push(...microservice(index, edition));
  return resources.slice(0, size);
}

/** Thirty objects of a megabyte, in lines of `lineLength`. Another `edition` differs in the first and last line of each. */
export function largeObjects({ kind, lineLength }, edition) {
  return Array.from({ length: 30 }, (_, index) => {
    const digits = createHash('shake256', { outputLength: 500_000 }).update(`${index}`).digest('hex');
    const lines = lineLength ? digits.replace(new RegExp(`(.{${lineLength - 1}}).`, 'g'), '$1\n') : digits;
    const files = { file: `${edition}-${lines}-${edition}` };
    const metadata = { name: `large-${index}` };
    return { apiVersion: 'v1', kind, metadata, [kind === 'Secret' ? 'stringData' : 'data']: files };
  });
}

/** In block style, as people write it: a reader's fast path for JSON must not be what is measured. */
export function asYaml(resources) {
  return resources
    .map((resource) => stringify(JSON.parse(JSON.stringify(resource)), { lineWidth: 0, version: '1.1' }))
    .join('---\n');
}
