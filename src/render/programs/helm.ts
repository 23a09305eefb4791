import { dirname, join, posix } from 'node:path';
import { StrakeError } from '../../base/index.ts';
import { filesWithDependencies } from '../chart/dependencies.ts';
import { findOutwardSchema, schemasSkipped } from '../chart/schemas.ts';
import type { RenderRun } from '../run.ts';
import type { HelmStep } from '../steps.ts';
import { valuesFiles } from '../values.ts';
import type { NamedFile } from '../workspace.ts';
import { withLookups } from './helm-lookup.ts';
import { withProgram } from './program.ts';

/** One run of `helm template`, on a chart among the fetched files or on a downloaded archive. */
type HelmTemplate = ({ path: string; archive?: undefined } | { archive: string }) & {
  /** The release's. Without it, the flags must give one. */
  name?: string;
  flags: readonly string[];
  values: readonly NamedFile[];
  /** The flags that describe the cluster. With them, `lookup` reads it if the context allows that. */
  capabilities?: string[];
};

/** `helm template`: with the chart's CRDs and with no release. It sees the cluster only through `lookup`. */
export async function runHelm(step: HelmStep, run: RenderRun): Promise<string> {
  const { app } = run.context;
  const values = await valuesFiles(run, step.valuesFrom);
  const capabilities = await clusterFlags(step, run);
  const flags = [`--namespace=${step.namespace ?? app.namespace}`, '--include-crds', ...capabilities];
  return helmTemplate({ path: step.path ?? '', name: step.name ?? app.name, flags, values, capabilities }, run);
}

export async function helmTemplate(request: HelmTemplate, run: RenderRun): Promise<string> {
  const { sources, lookups, repositories } = run.context;
  const { name, values, capabilities } = request;
  if (request.archive === undefined && run.files.require(request.path) === 'folder') requireChart(request.path, run);

  return withProgram('helm', run, async (helm) => {
    const root = request.archive === undefined ? helm.root(run.files) : dirname(request.archive);
    const given = request.archive === undefined ? join(root, request.path) : request.archive;
    // Not in the cache, as for a release: a step before may have decrypted some of these files.
    const completed = await filesWithDependencies(given, { ...repositories, sources, root });
    const chart = completed ? helm.privateFolder(completed) : given;
    const flags = [...request.flags];
    const outward = sources.tenantGuard && (await findOutwardSchema(chart, sources.signal));
    if (outward) {
      run.warnings.push(schemasSkipped(outward));
      flags.push('--skip-schema-validation');
    }
    flags.push(...values.map((file) => `--values=${helm.privateFile(file.name, file.bytes)}`));
    const operands = ['--', ...(name ? [name] : []), chart];
    if (!lookups || !capabilities || !(await run.jobs.mayLookUp(chart, values)))
      return helm.output(['template', ...flags, ...operands], root);
    return withLookups(helm, capabilities, run, (flag, variables) =>
      helm.output(['template', ...flags, flag, ...operands], root, variables),
    );
  });
}

function requireChart(path: string, { files }: RenderRun): void {
  if (files.kindOf(posix.join(path, 'Chart.yaml'))) return;
  const elsewhere = (files.isWholeDisk ? [] : files.list('')).filter((file) => posix.basename(file) === 'Chart.yaml');
  const [closest] = elsewhere.sort((a, b) => a.length - b.length);
  throw new StrakeError(`${path || 'the fetched root'} holds no Chart.yaml`, {
    code: 'not-found',
    waysOn: closest ? [`there is a chart at path: ${posix.dirname(closest)}`] : [],
  });
}

async function clusterFlags({ kubernetesVersion, kubernetesAPIs }: HelmStep, { reads }: RenderRun): Promise<string[]> {
  const version = kubernetesVersion && (kubernetesVersion.given ?? (await reads.ask('kubernetesVersion', null)));
  const served = kubernetesAPIs && !kubernetesAPIs.given ? await reads.ask('kubernetesAPIs', null) : undefined;
  const apis = served ? [...served.groupVersions, ...served.kinds] : (kubernetesAPIs?.given ?? []);
  return [...(version ? [`--kube-version=${version}`] : []), ...apis.map((api) => `--api-versions=${api}`)];
}
