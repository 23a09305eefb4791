import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';
import { parseYaml, toYaml } from '../../src/manifest/index.ts';
import { Mask } from '../../src/mask/index.ts';
import { parseTemplateSteps, render } from '../../src/render/index.ts';
import { Cache } from '../../src/sources/index.ts';
import { folderOf } from '../support/files.ts';

export { failure } from '../support/failure.ts';
export { filesIn, folderOf, linkTo, packed, writeFiles } from '../support/files.ts';
export { usePrograms } from '../support/programs.ts';

/** YAML documents with lines between them. */
export const yaml = (...documents) => documents.map(toYaml).join('---\n');

export const configMap = (name, data = {}) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data });

export const secret = (name, stringData) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData });

export const app = (spec, metadata = {}) => ({
  apiVersion: 'kappctrl.k14s.io/v1alpha1',
  kind: 'App',
  metadata: { name: 'shop', ...metadata },
  spec,
});

/** A chart whose one ConfigMap holds `data`, which is template text. */
export const chart = (data, prefix = '') => ({
  [`${prefix}Chart.yaml`]: { apiVersion: 'v2', name: 'shop', version: '1.0.0' },
  [`${prefix}templates/map.yaml`]: `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\ndata:\n  ${data.join('\n  ')}\n`,
});

export function contextOf({ secrets = {}, configMaps = {}, tenant = false, signal, ...rest } = {}) {
  const reader = (objects) => async (name) => {
    const entries = objects[name] && Object.entries(objects[name]).map(([key, text]) => [key, Buffer.from(text)]);
    return entries && { data: Object.fromEntries(entries) };
  };
  return {
    app: { name: 'shop', namespace: 'store' },
    cluster: {
      version: async () => 'v1.31.2-eks+1',
      apis: async () => ({ groupVersions: ['v1', 'example.com/v1'], kinds: ['example.com/v1/Widget'] }),
    },
    sources: {
      cache: new Cache({ folder: folderOf() }),
      readSecret: reader(secrets),
      readConfigMap: reader(configMaps),
      ambientCredentials: false,
      mask: new Mask(),
      tenantGuard: tenant,
      signal: signal ?? new AbortController().signal,
    },
    ...rest,
  };
}

/** Runs a `spec.template` on some files, or on a folder. An error is masked, as any caller would do. */
export async function rendered(template, files, options = {}) {
  const folder = typeof files === 'string' ? files : folderOf(files);
  const context = contextOf(options);
  const result = await render({ steps: parseTemplateSteps(template), folder, contentId: 'files' }, context).catch(
    (error) => Promise.reject(context.sources.mask.error(error)),
  );
  return { ...result, documents: parseYaml(result.output.text, 'output') };
}

/** Serves some files on loopback for the length of the test, and notes each request. */
export async function serve(files) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    const body = files[request.url.replace(/\?.*/, '').slice(1)];
    response.writeHead(body === undefined ? 404 : 200).end(body);
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}
