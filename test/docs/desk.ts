// What a reader of the manual has at hand: files, a registry, a chart repository, a git server and a cluster.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { inject } from 'vitest';
import { findControlPlane } from '../../src/sandbox/index.ts';
import { tgz } from '../sources/support.ts';
import { startPrivateSandbox } from '../support/cluster.ts';
import { writeFiles } from '../support/files.ts';
import { startGitServer } from '../support/git-server.ts';
import { usePrograms } from '../support/programs.ts';
import { repositoryOf, startRegistry } from '../support/registry.ts';
import { respond, startWebServer } from '../support/servers.ts';
import { isolatedEnv } from '../support/strake.ts';

const configMap = (name, data) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data });

function chartFiles(version) {
  return {
    'Chart.yaml': { apiVersion: 'v2', name: 'shop', version },
    'README.md': '# Shop',
    'values.yaml': { image: { tag: '1.0' } },
    'templates/page.yaml': configMap('chart-page', { text: '{{ .Chart.Version }} {{ .Values.image.tag }}' }),
  };
}

const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [join(folder, path), text]));

function readersFiles(registry, git) {
  return {
    ...under('chart', chartFiles('0.1.0')),
    'client-secret': 'secret',
    'password.txt': 'secret',
    'prod.yaml': 'image: {tag: "1.3"}',
    'prod.yml': 'text: production',
    'config/schema.yml': '#@data/values-schema\n---\nnamespace: ""\ntext: hello\n',
    'config/app.yml': `#@ load("@ytt:data", "data")\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: page}\ndata:\n  text: #@ data.values.text\n`,
    'shop/config/page.yml': configMap('bundled-page', { image: `${registry.host}/images/shop:1` }),
    'vendir.yml': {
      apiVersion: 'vendir.k14s.io/v1alpha1',
      kind: 'Config',
      directories: [{ path: 'vendor', contents: [{ path: 'shop', git }] }],
    },
  };
}

async function serveCharts(home, registry, env) {
  const folder = join(home, 'charts');
  const helm = (...args) => execFileSync('helm', args, { cwd: folder, env, stdio: 'pipe' });
  for (const version of ['1.4.2', '1.5.0']) {
    helm('package', writeFiles(join(folder, 'source'), chartFiles(version)));
    helm('push', `shop-${version}.tgz`, `oci://${registry.host}/charts`, '--plain-http');
  }
  helm('repo', 'index', '.');
  return startWebServer(({ url }, response) => respond(response, 200, readFileSync(join(folder, url))));
}

export async function openDesk() {
  await usePrograms('helm', 'kustomize', 'kubectl');
  const home = mkdtempSync(join(tmpdir(), 'strake-docs-'));
  writeFiles(home, { 'bin/strake': `#!/bin/sh\nexec '${process.execPath}' '${inject('strakeBin')}' "$@"\n` });
  chmodSync(join(home, 'bin/strake'), 0o755);
  // A host that has no stand-in is asked for through this proxy, which refuses.
  const [sandbox, registry, git, proxy] = await Promise.all([
    startPrivateSandbox(),
    startRegistry(),
    startGitServer(),
    startWebServer(),
  ]);
  const env = isolatedEnv({
    HOME: home,
    STRAKE_CACHE_DIR: join(home, 'cache'),
    PATH: [join(home, 'bin'), process.env.PATH, ...Object.values(await findControlPlane({})).map(dirname)].join(
      delimiter,
    ),
    KUBECONFIG: sandbox.kubeconfig,
    HTTPS_PROXY: proxy.url,
    HTTP_PROXY: proxy.url,
    NO_PROXY: '127.0.0.1,localhost',
  });
  const charts = await serveCharts(home, registry, env);
  await repositoryOf(registry, 'images/shop').pushImage([await tgz({ file: '' })], { tag: '1' });
  const repository = git.repository('shop');
  repository.commit(under('overlays/prod', { 'page.yml': configMap('git-page', {}) }));
  repository.git('tag', 'v1.2.0');

  const standIns = {
    'registry.example.com': registry.host,
    'registry.internal': `${registry.host}/inside`,
    'https://charts.example.com': charts.url,
    'https://example.com/shop.git': repository.url,
  };
  return {
    env,
    localize: (text) => Object.entries(standIns).reduce((all, [name, ours]) => all.replaceAll(name, ours), text),
    newFolder() {
      const folder = mkdtempSync(join(home, 'page-'));
      cpSync('examples', join(folder, 'examples'), { recursive: true });
      return writeFiles(folder, readersFiles(registry, { url: repository.url, ref: 'main' }));
    },
    async close() {
      await Promise.all([sandbox, registry, git, proxy, charts].map((server) => server.stop()));
      rmSync(home, { recursive: true, force: true });
    },
  };
}
