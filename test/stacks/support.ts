import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { folderOf, packed, writeFiles } from '../support/files.ts';
import { readKubeconfig } from '../support/kubeconfig.ts';
import { respond, startWebServer } from '../support/servers.ts';
import { startStrake } from '../support/strake.ts';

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

/** A kubeconfig with a context for each of these kubeconfigs. Its current context leads nowhere. */
function joinKubeconfigs(contexts: Record<string, string>): string {
  const parts = Object.entries(contexts).map(([name, path]) => ({ name, ...readKubeconfig(path) }));
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'none',
    contexts: parts.map(({ name }) => ({ name, context: { cluster: name, user: name } })),
    clusters: parts.map(({ name, cluster }) => ({ name, cluster })),
    users: parts.map(({ name, user }) => ({ name, user })),
  };
  return join(folderOf({ config: JSON.stringify(config) }), 'config');
}

/** A folder with a stack, and its commands. `contexts` gives a kubeconfig for each context's name. */
export function stackIn(name: string, contexts: Record<string, string>, variables = {}) {
  const cwd = folderOf();
  const env = { KUBECONFIG: joinKubeconfigs(contexts), ...variables };
  const start = (args: string[], options = {}) => {
    const run = startStrake(['stack', ...args], { cwd, ...options, env: { ...env, ...options.env } });
    onTestFinished(() => void run.child.kill('SIGKILL'));
    return run;
  };
  const run = (...args: string[]) => start(args).done;
  return {
    cwd,
    start,
    run,
    /** An app's `objects` become a file of manifests. The targets are the contexts, unless `spec` has others. */
    write({ apps, ...spec }, files = {}) {
      const own = apps.flatMap(({ name, objects }) =>
        objects ? [[`${name}.json`, JSON.stringify({ kind: 'List', items: objects })]] : [],
      );
      const listed = apps.map(({ objects, ...app }) => (objects ? { ...app, files: [`${app.name}.json`] } : app));
      const targets = Object.keys(contexts).map((context) => ({ name: context, context }));
      const stack = JSON.parse(JSON.stringify(stackOf({ targets, ...spec, apps: listed }, name)));
      writeFiles(cwd, { 'strake.yaml': stack, ...Object.fromEntries(own), ...files });
    },
    /** Runs a command that must end with `code`. */
    async ends(code: number, ...args: string[]) {
      const result = await run(...args);
      expect(result.code, result.stdout + result.stderr).toBe(code);
      return result;
    },
  };
}

/** A chart whose values list its objects. */
export const objectsChart = (folder: string, more = '') => ({
  [`${folder}/Chart.yaml`]: { apiVersion: 'v2', name: 'objects', version: '1.0.0' },
  [`${folder}/templates/all.yaml`]: `{{ range .Values.objects }}\n---\n{{ toYaml . }}\n{{ end }}\n---\n${more}`,
});

export const eventsOf = ({ stdout }) =>
  stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

/** `TARGET/APP STATE` for each of the events that has one of these states, in order. */
export const statesOf = (result, ...states: string[]) =>
  eventsOf(result).flatMap(({ type, target, app, state }) =>
    type === 'app' && states.includes(state) ? `${target}/${app} ${state}` : [],
  );
