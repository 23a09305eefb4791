// Tells whether a render would read the same files as an earlier one, and starts no program for that.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { StrakeError } from '../base/index.ts';
import { readChartFiles } from './chart/chart.ts';
import { filesWithDependencies } from './chart/dependencies.ts';
import type { RenderContext } from './context.ts';
import { renderJobs } from './jobs.ts';
import type { RenderInput } from './pipeline.ts';
import { type ChartPlace, chartInputsOf, kustomizationTree } from './programs/kustomize-charts.ts';
import { filesOfKustomization } from './programs/kustomize-files.ts';
import { Reads } from './reads.ts';
import type { RenderRun } from './run.ts';
import type { TemplateStep } from './steps.ts';
import { type NamedFile, Workspace } from './workspace.ts';

export interface FilesIdentity {
  /** The same wherever the files lie. It would confirm a guess at a secret in them. */
  digest: string;
  /** False if nothing in them can tell which APIs the cluster serves. */
  mayAskForApis: boolean;
}

/** Undefined where only a render can tell, as for a kustomization with a remote base, or has a mistake to report. */
export async function identifyFiles(
  { steps, folder }: Pick<RenderInput, 'steps' | 'folder'>,
  context: RenderContext,
): Promise<FilesIdentity | undefined> {
  const run = { context, jobs: renderJobs, files: new Workspace(folder), reads: new Reads(context), warnings: [] };
  const hash = createHash('sha256');
  let mayAskForApis = false;
  for (const step of steps) {
    const files = await filesOf(step, run).catch((error) => {
      if (!(error instanceof StrakeError) || error.code === 'canceled') throw error;
    });
    if (!files) return undefined;
    // ytt is given all the files of a bundle, and its paths say which of them count.
    hash.update(`${JSON.stringify([step.kind, step.kind === 'ytt' && step.paths, files.length])}\0`);
    for (const { name, bytes } of files) hash.update(`${name}\0${bytes.length}\0`).update(bytes);
    mayAskForApis ||= step.kind === 'helmTemplate' && files.some(({ bytes }) => mentionsApis(bytes));
  }
  return { digest: hash.digest('hex'), mayAskForApis };
}

/** For a chart's files, and for its values, which it may evaluate with `tpl`. */
export function mentionsApis(content: Uint8Array | string): boolean {
  const bytes = Buffer.from(content);
  return bytes.includes('Capabilities') || bytes.includes('lookup');
}

async function filesOf(step: TemplateStep, run: RenderRun): Promise<NamedFile[] | undefined> {
  const { files } = run;
  if (step.kind === 'helmTemplate') return filesOfChart({ path: step.path ?? '' }, run);
  if (step.kind !== 'kustomize')
    return files.isWholeDisk ? undefined : files.list('').map((name) => ({ name, bytes: files.read(name) }));

  const { folders, chartUsers } = kustomizationTree(step.path ?? '', run);
  const own = folders.map((folder) => filesOfKustomization(join(files.root, folder)));
  if (!own.every((found) => found !== undefined)) return undefined;
  const all = own.flat();
  for (const user of chartUsers) {
    for (const entry of user.charts) {
      const { chart, values } = await chartInputsOf(entry, user, run);
      all.push(...(await filesOfChart(chart, run)), ...values.map(({ bytes }) => ({ name: 'values', bytes })));
    }
  }
  return all;
}

async function filesOfChart(chart: ChartPlace, { files, context }: RenderRun): Promise<NamedFile[]> {
  const { sources, repositories } = context;
  const path = chart.archive === undefined ? join(files.root, chart.path) : chart.archive;
  const completed = await filesWithDependencies(path, { ...repositories, sources, root: files.root });
  const all = completed ?? (await readChartFiles({ path }, /./, sources.signal));
  return Array.from(all, ([name, bytes]) => ({ name, bytes }));
}
