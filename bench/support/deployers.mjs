// How each tool deploys and deletes the workload. None of them waits for health.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, strakeBin } from './measure.mjs';
import { importSource, scratchFolder } from './source.mjs';
import { asYaml } from './workload.mjs';

/** The same resources as a YAML file, a JSON file and a chart. */
export function writeInput(resources) {
  const chart = scratchFolder();
  const json = join(scratchFolder(), 'app.json');
  const yaml = join(chart, 'templates', 'app.yaml');
  mkdirSync(join(chart, 'templates'));
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: app\nversion: 1.0.0\n');
  writeFileSync(yaml, asYaml(resources));
  writeFileSync(json, JSON.stringify(resources));
  return { yaml, json, chart };
}

const kappLike = (...command) => ({
  deploy: ({ yaml }, namespace) => [
    ...command,
    'deploy',
    '-a',
    'app',
    '-n',
    namespace,
    '-f',
    yaml,
    '-y',
    '--wait=false',
  ],
  delete: (_, namespace) => [...command, 'delete', '-a', 'app', '-n', namespace, '-y', '--wait=false'],
});

export async function peer(name, from) {
  const { findOrInstall } = await importSource('src/sandbox/index.ts');
  return findOrInstall(name, { from, onProgress: console.error });
}

/** Each gives the command lines of its tool, or throws why the tool is not there. */
export const deployers = {
  strake: async () => kappLike(process.execPath, strakeBin),
  async floor() {
    const command = [process.execPath, join(root, 'bench', 'support', 'floor.mjs')];
    return {
      deploy: ({ json }, namespace) => [...command, 'apply', json, namespace],
      delete: ({ json }, namespace) => [...command, 'delete', json, namespace],
    };
  },
  async kubectl() {
    const kubectl = await peer('kubectl', 'kubernetes-client=1.34');
    return {
      deploy: ({ yaml }, namespace) => [kubectl, 'apply', '--server-side', '-n', namespace, '-f', yaml],
      delete: ({ yaml }, namespace) => [kubectl, 'delete', '--wait=false', '-n', namespace, '-f', yaml],
    };
  },
  async helm() {
    const helm = await peer('helm', 'kubernetes-helm');
    return {
      deploy: ({ chart }, namespace) => [helm, 'upgrade', '--install', 'app', chart, '-n', namespace],
      delete: (_, namespace) => [helm, 'uninstall', 'app', '-n', namespace],
    };
  },
  async kapp() {
    const kapp = (await importSource('src/base/index.ts')).findProgram('kapp');
    if (!kapp) throw new Error('it is not on PATH');
    return kappLike(kapp);
  },
};
