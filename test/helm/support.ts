// Small charts, and the two programs' commands for one release.

import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { Mask } from '../../src/mask/index.ts';
import { Cache } from '../../src/sources/index.ts';
import { appIn, describeWrite, yaml } from '../deploy/support.ts';
import { folderOf } from '../support/files.ts';
import { engineOptions } from '../support/options.ts';
import { runProgram } from '../support/programs.ts';

/** Each template is text, or a resource. */
export function chartFiles(templates, { name = 'shop', version = '1.0.0', chart = {}, ...files } = {}) {
  const text = (template) => (typeof template === 'string' ? template : yaml([template]));
  return {
    'Chart.yaml': { apiVersion: 'v2', name, version, ...chart },
    ...Object.fromEntries(templates.map((template, index) => [`templates/${index}.yaml`, text(template)])),
    ...files,
  };
}

export const chartOf = (templates, more) => folderOf(chartFiles(templates, more));

export const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]));

/** Options for a resource that make it a hook. */
export const hook = (events, { weight, policy, ...more } = {}) => ({
  annotations: {
    'helm.sh/hook': events,
    'helm.sh/hook-weight': weight?.toString(),
    'helm.sh/hook-delete-policy': policy,
  },
  ...more,
});

/** A ConfigMap whose values are what the expressions give. */
export function settings(name, expressions) {
  const lines = Object.entries(expressions).map(([key, code]) => `  ${key}: {{ ${code} | toString | quote }}\n`);
  return `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n${lines.join('')}`;
}

export const randomSecret = `apiVersion: v1
kind: Secret
metadata: { name: random }
stringData: { password: {{ randAlphaNum 24 | quote }} }
`;

export function releaseIn(cluster, name = 'shop') {
  const app = appIn(cluster, name);
  const succeeds = (result) => {
    expect(result.code, result.stderr).toBe(0);
    return result;
  };
  const tryDeploy = (chart, flags = [], options = {}) => app.run('deploy', ['--chart', chart, '-y', ...flags], options);
  const home = join(dirname(cluster.kubeconfig), 'helm');
  const homes = Object.fromEntries(['CACHE', 'CONFIG', 'DATA'].map((kind) => [`HELM_${kind}_HOME`, home]));
  const env = { KUBECONFIG: cluster.kubeconfig, KUBECACHEDIR: home, ...homes };
  const helm = async (...args) => succeeds(await runProgram('helm', args, { env })).stdout;
  return {
    ...app,
    tryDeploy,
    helm,
    helmEnv: homes,
    deploy: async (...args) => succeeds(await tryDeploy(...args)),
    rollback: async (flags = []) => succeeds(await app.run('rollback', ['-y', ...flags])),
    start: (chart, flags = [], options = {}) =>
      cluster.start(['deploy', '-a', name, '--chart', chart, '-y', ...flags], options),
    /** Helm's records, as `1 superseded`. */
    async statuses() {
      const secrets = await cluster.list('Secret', { labels: { owner: 'helm', name } });
      return secrets.map(({ metadata: { labels } }) => `${labels.version} ${labels.status}`).sort();
    },
    /** Runs a command through a proxy, and gives its outcome with every real write as `METHOD plural/name`. */
    async watch(command, flags, options = {}) {
      const proxy = await cluster.proxy();
      const result = await app.run(command, ['-y', ...flags], { ...options, kubeconfig: proxy.kubeconfig });
      const writes = proxy.writes().map(describeWrite);
      return {
        ...result,
        writes,
        ofObjects: writes.filter((write) => !/\/(strake[.-]|sh\.helm|secrets$|configmaps$)/.test(write)),
      };
    },
  };
}

/** What the adapter's functions all take. */
export function optionsFor(cluster, more = {}) {
  const { namespace } = cluster;
  const { signal } = new AbortController();
  const sources = {
    cache: new Cache(folderOf()),
    mask: new Mask(),
    ambientCredentials: false,
    tenantGuard: true,
    signal,
  };
  return engineOptions({
    app: { kind: 'release', namespace, name: 'shop' },
    release: { name: 'shop', namespace },
    sources,
    ...more,
  });
}
