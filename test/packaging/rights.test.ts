import { expect } from 'vitest';
import {
  describeRights,
  rightsBeyond,
  rightsLacking,
  rightsNeeded,
  rightsOfRole,
  rulesByNamespace,
} from '../../src/installs/index.ts';
import { test, until } from '../support/cluster.ts';

const apiGroup = 'rbac.authorization.k8s.io';
const rbac = (kind, name, fields, namespace?) => ({
  apiVersion: `${apiGroup}/v1`,
  kind,
  metadata: { name, namespace },
  ...fields,
});
const binding = (kind, name, roleKind, role, account, namespace) =>
  rbac(kind, name, {
    roleRef: { apiGroup, kind: roleKind, name: role },
    subjects: [{ kind: 'ServiceAccount', name: account, namespace }],
  });

function resourcesFor(namespace: string, annotations = {}) {
  const labels = { app: 'web' };
  const template = { metadata: { labels, annotations }, spec: { containers: [{ name: 'web', image: 'web' }] } };
  return [
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: 'web' },
      spec: { selector: { matchLabels: labels }, template },
    },
    { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec: { selector: labels, ports: [{ port: 80 }] } },
    rbac('ClusterRole', namespace, {
      rules: [
        { apiGroups: [''], resources: ['nodes'], verbs: ['get'] },
        { nonResourceURLs: ['/metrics'], verbs: ['get'] },
      ],
    }),
    binding('ClusterRoleBinding', namespace, 'ClusterRole', namespace, 'default', namespace),
    binding('RoleBinding', 'viewer', 'ClusterRole', 'view', 'default', namespace),
  ];
}

test('the rights that a package needs are enough to deploy, explain and delete it, and reach no further', async ({
  cluster,
}) => {
  const { namespace, client } = cluster;
  const needed = rightsNeeded(resourcesFor(namespace), {
    discovery: await client.discover(),
    recordNamespace: namespace,
  });
  const kubeconfig = await cluster.kubeconfigFor('minimal');
  const name = `${namespace}-minimal`;
  for (const [scope, rules] of rulesByNamespace(needed)) {
    const kind = scope ? 'Role' : 'ClusterRole';
    await cluster.create(rbac(kind, name, { rules }));
    await cluster.create(binding(`${kind}Binding`, name, kind, name, 'minimal', namespace));
  }
  const minimal = cluster.clientFor(kubeconfig);
  await until(async () => (await rightsLacking(minimal, needed)).length === 0);
  const deploy = (annotations, ...flags) => {
    const input = resourcesFor(namespace, annotations)
      .map((resource) => JSON.stringify(resource))
      .join('\n');
    return cluster.strake(['deploy', '-a', 'web', '-f', '-', '-y', ...flags], { kubeconfig, input });
  };

  expect(await deploy({})).toMatchObject({ code: 0, stderr: expect.not.stringMatching(/warning|right/) });
  await deploy({ 'sandbox.strake.dev/crash-loop': 'true', 'sandbox.strake.dev/log': 'no database' }, '--wait=false');
  const why = await until(async () => {
    const { stdout } = await cluster.strake(['why', '-a', 'web'], { kubeconfig });
    return stdout.includes('no database') && stdout;
  });
  expect(why).not.toContain('no right');
  const deleted = await cluster.strake(['delete', '-a', 'web', '-y'], { kubeconfig });
  expect(deleted.code, deleted.stderr).toBe(0);

  const beyond = [
    { verb: 'get', group: '', resource: 'secrets', namespace: 'kube-system' },
    { verb: 'create', group: '', resource: 'pods', namespace },
    { verb: 'delete', group: apiGroup, resource: 'clusterroles', namespace: '', name: 'admin' },
    { verb: 'bind', group: apiGroup, resource: 'clusterroles', namespace, name: 'cluster-admin' },
    { verb: 'escalate', group: apiGroup, resource: 'clusterroles', namespace: '', name: namespace },
  ];
  expect(await rightsLacking(minimal, beyond)).toEqual(beyond);
});

test('a right is not new where a wider one is held', () => {
  const role = (rule, namespace?) =>
    rightsOfRole(rbac('Role', 'r', { rules: [{ apiGroups: [''], ...rule }] }, namespace));
  const wanted = role(
    { resources: ['pods', 'secrets', 'services'], verbs: ['get', 'list'], resourceNames: ['a'] },
    'shop',
  );
  const held = [
    ...role({ resources: ['pods'], verbs: ['*'] }),
    ...role({ resources: ['*'], verbs: ['list'] }, 'shop'),
    ...role({ resources: ['secrets'], verbs: ['get'] }, 'other'),
  ];
  expect(describeRights(rightsBeyond(wanted, held))).toEqual([
    'get on secrets a in namespace shop',
    'get on services a in namespace shop',
  ]);
});
