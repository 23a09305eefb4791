import { join, posix } from 'node:path';
import { StrakeError } from '../../base/index.ts';
import { findOutwardSchema, schemasSkipped } from '../chart/schemas.ts';
import type { Run } from '../run.ts';
import type { HelmStep } from '../steps.ts';
import { valuesFiles } from '../values.ts';
import { withLookups } from './helm-lookup.ts';
import { withProgram } from './program.ts';

/** `helm template`: with the chart's CRDs and with no release. It sees the cluster only through `lookup`. */
export async function runHelm(step: HelmStep, run: Run): Promise<string> {
  const { app, sources, lookups } = run.context;
  const path = step.path ?? '';
  if (run.files.require(path) === 'folder') requireChart(path, run);
  const values = await valuesFiles(run, step.valuesFrom);
  const capabilities = await clusterFlags(step, run);
  const flags = [`--namespace=${step.namespace ?? app.namespace}`, '--include-crds', ...capabilities];

  return withProgram('helm', run, async (helm) => {
    const root = helm.root(run.files);
    const chart = join(root, path);
    const outward = sources.tenantGuard && (await findOutwardSchema(chart, sources.signal));
    if (outward) {
      run.warnings.push(schemasSkipped(outward));
      flags.push('--skip-schema-validation');
    }
    flags.push(...values.map(({ name, bytes }) => `--values=${helm.privateFile(name, bytes)}`));
    const operands = ['--', step.name ?? app.name, chart];
    if (!lookups || !(await run.jobs.mayLookUp(chart, values)))
      return helm.output(['template', ...flags, ...operands], root);
    return withLookups(helm, capabilities, run, (flag, variables) =>
      helm.output(['template', ...flags, flag, ...operands], root, variables),
    );
  });
}

function requireChart(path: string, { files }: Run): void {
  if (files.kindOf(posix.join(path, 'Chart.yaml'))) return;
  const elsewhere = files.list('').filter((file) => posix.basename(file) === 'Chart.yaml');
  const [closest] = elsewhere.sort((a, b) => a.length - b.length);
  throw new StrakeError(`${path || 'the fetched root'} holds no Chart.yaml`, {
    code: 'not-found',
    waysOn: closest ? [`there is a chart at path: ${posix.dirname(closest)}`] : [],
  });
}

async function clusterFlags({ kubernetesVersion, kubernetesAPIs }: HelmStep, { reads }: Run): Promise<string[]> {
  const version = kubernetesVersion && (kubernetesVersion.given ?? (await reads.ask('kubernetesVersion', null)));
  const served = kubernetesAPIs && !kubernetesAPIs.given ? await reads.ask('kubernetesAPIs', null) : undefined;
  const apis = served ? [...served.groupVersions, ...served.kinds] : (kubernetesAPIs?.given ?? []);
  return [...(version ? [`--kube-version=${version}`] : []), ...apis.map((api) => `--api-versions=${api}`)];
}
