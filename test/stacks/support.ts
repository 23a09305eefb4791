import { createHash } from 'node:crypto';
import { onTestFinished } from 'vitest';
import { packed } from '../support/files.ts';
import { respond, startWebServer } from '../support/servers.ts';

export const stackOf = (spec, name = 'platform') => ({
  apiVersion: 'strake.dev/v1alpha1',
  kind: 'Stack',
  metadata: { name },
  spec,
});

/** A Helm repository on loopback. `publish` adds a version of a chart, or replaces it. */
export async function startChartRepository() {
  const archives = new Map();
  const entries = {};
  const web = await startWebServer(({ url }, response) => {
    const body = url === '/index.yaml' ? { apiVersion: 'v1', entries } : archives.get(url.slice(1));
    return respond(response, body ? 200 : 404, body);
  });
  onTestFinished(web.stop);
  const publish = (name: string, version: string, files = {}) => {
    const own = { 'Chart.yaml': { apiVersion: 'v2', name, version }, ...files };
    const archive = packed(Object.fromEntries(Object.entries(own).map(([path, text]) => [`${name}/${path}`, text])));
    const [file, digest] = [`${name}-${version}.tgz`, createHash('sha256').update(archive).digest('hex')];
    archives.set(file, archive);
    const others = (entries[name] ?? []).filter((entry) => entry.version !== version);
    entries[name] = [...others, { name, version, digest, urls: [file] }];
    return `sha256:${digest}`;
  };
  return { url: web.url, take: web.take, publish };
}
