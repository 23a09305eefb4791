// The examples as repositories that need no network.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join, sep } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { parse } from 'yaml';
import { root } from './project.mjs';

/** Each chart is also offered as the release before it, so that there is something to upgrade from. */
const earlierReleases = {
  cache: { version: '0.3.0', appVersion: '1.6.32' },
  guestbook: { version: '1.0.0', appVersion: '1.26' },
};

function filesIn(...path) {
  const folder = join(root, 'examples', ...path);
  const files = readdirSync(folder, { recursive: true }).filter((file) => statSync(join(folder, file)).isFile());
  return Object.fromEntries(files.map((file) => [file.replaceAll(sep, '/'), readFileSync(join(folder, file), 'utf8')]));
}

async function archiveOf(chart, files) {
  const tar = pack();
  for (const [path, text] of Object.entries({ ...files, 'Chart.yaml': JSON.stringify(chart) })) {
    tar.entry({ name: `${chart.name}/${path}` }, text);
  }
  tar.finalize();
  return gzipSync(await buffer(tar));
}

/** Serves examples/charts as a Helm repository on loopback: `{ url, close }`. */
export async function serveCharts() {
  const served = new Map();
  const server = createServer(({ url }, reply) => reply.writeHead(served.has(url) ? 200 : 404).end(served.get(url)));
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;

  const entries = {};
  for (const [name, earlier] of Object.entries(earlierReleases)) {
    const files = filesIn('charts', name);
    const latest = { ...parse(files['Chart.yaml']), icon: `${url}/${name}.svg` };
    served.set(`/${name}.svg`, files['icon.svg']);
    entries[name] = [];
    for (const chart of [latest, { ...latest, ...earlier, annotations: undefined }]) {
      const [file, archive] = [`${name}-${chart.version}.tgz`, await archiveOf(chart, files)];
      served.set(`/${file}`, archive);
      entries[name].push({ ...chart, urls: [file], digest: createHash('sha256').update(archive).digest('hex') });
    }
  }
  served.set('/index.yaml', JSON.stringify({ apiVersion: 'v1', entries }));
  return { url, close: () => server.close().closeAllConnections() };
}

/** A PackageRepository and a HelmRepository, for every namespace to see. */
export function exampleRepositories(chartsUrl, namespace = 'kapp-controller-packaging-global') {
  return [
    {
      apiVersion: 'packaging.carvel.dev/v1alpha1',
      kind: 'PackageRepository',
      metadata: { namespace, name: 'examples' },
      spec: { fetch: { inline: { paths: filesIn('repository') } } },
    },
    {
      apiVersion: 'strake.dev/v1alpha1',
      kind: 'HelmRepository',
      metadata: { namespace, name: 'charts' },
      spec: { url: chartsUrl },
    },
  ];
}
