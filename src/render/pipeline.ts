import { decodeText, errorAbout } from '../base/index.ts';
import type { RenderContext } from './context.ts';
import { renderJobs } from './jobs.ts';
import type { ImageLock } from './kbld/lock.ts';
import { type Fingerprint, Reads, type RenderSubject } from './reads.ts';
import { documentFiles, type RenderRun } from './run.ts';
import { streamPath, type TemplateStep } from './steps.ts';
import { type Stream, Workspace } from './workspace.ts';

export interface RenderInput extends RenderSubject {
  /** The fetched root. It is only read. */
  folder: string;
  /** Fetched files that came from Secrets, and so are not in the folder. */
  secretFiles?: ReadonlyMap<string, Uint8Array>;
}

export interface Rendered {
  /** The last step's YAML, for `parseManifests`. */
  output: Stream;
  /** What the last kbld step resolved. */
  imageLock?: ImageLock;
  warnings: string[];
  fingerprint: Fingerprint;
}

/** Runs an App's `spec.template`. An error says which step failed. Secrets that are read or decrypted go into the mask. */
export async function render(input: RenderInput, context: RenderContext): Promise<Rendered> {
  const files = new Workspace(input.folder);
  const jobs = { ...renderJobs, ...context.jobs };
  const run: RenderRun = { context, jobs, files, reads: new Reads(context), warnings: [] };
  for (const [path, bytes] of input.secretFiles ?? []) {
    files.write(path, bytes);
    context.sources.mask.addFile(bytes, path);
  }
  for (const [index, step] of input.steps.entries()) {
    const label = input.steps.length > 1 ? `${step.kind} (step ${index + 1})` : step.kind;
    try {
      context.sources.signal.throwIfAborted();
      if (run.stream && !readsStream(step)) {
        run.warnings.push(`${label} does not read the output of the step before it, which is dropped; - names it`);
      }
      const text = await runStep(step, run);
      if (text !== undefined) run.stream = { name: `output of ${label}`, text };
    } catch (error) {
      context.sources.signal.throwIfAborted();
      throw errorAbout(label, error);
    }
  }
  const { stream: output = folderAsStream(run), imageLock, warnings } = run;
  return { output, imageLock, warnings, fingerprint: run.reads.fingerprint(input) };
}

/** Gives the step's output; undefined where it changed only files. Each kind is loaded when first used. */
async function runStep(step: TemplateStep, run: RenderRun): Promise<string | undefined> {
  switch (step.kind) {
    case 'ytt':
      return (await import('./ytt-step.ts')).runYttStep(step, run);
    case 'helmTemplate':
      return (await import('./programs/helm.ts')).runHelm(step, run);
    case 'kustomize':
      return (await import('./programs/kustomize.ts')).runKustomize(step, run);
    case 'cue':
      return (await import('./programs/cue.ts')).runCue(step, run);
    case 'sops':
      return (await import('./sops/step.ts')).runSops(step, run);
    case 'kbld':
      return (await import('./kbld/step.ts')).runKbld(step, run);
  }
}

function readsStream(step: TemplateStep): boolean {
  if (step.kind === 'sops' || step.kind === 'kustomize') return true;
  const values = step.kind === 'kbld' ? [] : (step.valuesFrom ?? []);
  if (values.some((source) => source.from === 'path' && source.path === streamPath)) return true;
  if (step.kind === 'helmTemplate') return false;
  return step.paths ? step.paths.includes(streamPath) : step.kind !== 'cue';
}

/** The output of a pipeline whose steps only decrypt: all the files, as one stream. */
function folderAsStream(run: RenderRun): Stream {
  const texts = documentFiles(run, ['']).map(({ name, bytes }) => decodeText(bytes, name).replace(/\n?$/, '\n'));
  return { name: 'the fetched files', text: texts.join('---\n') };
}
