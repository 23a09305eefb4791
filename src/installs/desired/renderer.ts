import { clippedLines, StrakeError } from '../../base/index.ts';
import { type Manifest, parseManifests, type Resource } from '../../manifest/index.ts';
import { Mask } from '../../mask/index.ts';
import {
  type AppMetadata,
  type ClusterFacts,
  isStillCurrent,
  type Lookups,
  type RenderContext,
  render,
  type TemplateStep,
} from '../../render/index.ts';
import { type EmptyInput, type FetchStep, fetchSteps, type Resolved, resolveSteps } from '../../sources/index.ts';
import type { RenderRun } from './context.ts';
import { withDeployedValues } from './generated-values.ts';
import type { RenderMemo } from './last-render.ts';

export interface RenderRequest {
  app: AppMetadata;
  fetch: readonly FetchStep[];
  /** A local folder that is rendered in place of what `fetch` gives. */
  folder?: string;
  template: readonly TemplateStep[];
  cluster: ClusterFacts;
  lookups?: Required<Lookups>;
  /** Identifies the settings that move or select resources before they are stored in the history. */
  placement?: string;
  /** Asked while the renderer has no render of its own. Undefined for an object that has deployed nothing. */
  recall?(): Promise<LastDeploy | undefined>;
  /** Throws for an input that must not have become empty. `before` is undefined if the last render is not known. */
  checkEmpty?(inputs: readonly EmptyInput[], before: readonly string[] | undefined): void;
}

/** What the history says of an object's last deploy. */
export interface LastDeploy {
  /** Undefined where the history keeps no manifests. */
  revision?: { number: number; resources: Resource[]; memo: RenderMemo | undefined };
  /** Whether it came from these sources, as far as the history's description tells. */
  isFrom(resolved: readonly Resolved[]): boolean;
}

/** The same object is given again for as long as nothing that it was made from has changed. */
export interface Rendered {
  /** Parses on each call. Only the text is kept, which takes a fraction of the memory. */
  manifests(): Manifest[];
  /** The secrets that went into it. */
  mask: Mask;
  resolved: Resolved[];
  memo: RenderMemo;
  /** It was read from the history, so its resources are in their namespaces already. */
  isRecalled?: boolean;
  /** It may hold generated values, such as passwords, that another render would not repeat. */
  hasGeneratedValues?: boolean;
}

/** What a new render has to know of the one before it. */
interface Previous extends Partial<Pick<LastDeploy, 'isFrom'>> {
  /** The names of its inputs that were empty. */
  empty?: string[];
  /** Given where no input is known to have changed. The values that were generated for these resources are kept. */
  resources?: Resource[];
}

const watchedTopics = ['Secret', 'ConfigMap', 'metadata'];
const areInline = (steps: readonly FetchStep[]) => steps.every(({ source }) => source.kind === 'inline');

/** Of the template languages, only Helm's can draw a random value or read the clock. */
export const mayGenerateValues = (steps: readonly TemplateStep[]) => steps.some(({ kind }) => kind === 'helmTemplate');

/** Fetches and renders for one object. It does neither while its last result, or the stored revision, is still current. */
export class Renderer {
  #last: Rendered | undefined;
  #isWatched = false;

  /**
   * The last result, if it was made from nothing but the object, Secrets and ConfigMaps. The controller watches those, so
   * its periodic sync can take this without reading anything.
   */
  get watched(): Rendered | undefined {
    return this.#isWatched ? this.#last : undefined;
  }

  async render(request: RenderRequest, run: RenderRun): Promise<Rendered> {
    this.#isWatched = false;
    const rendered = await this.#reuseOrRender(request, run);
    const { fingerprint, warnings } = rendered.memo;
    this.#last = rendered;
    this.#isWatched = areInline(request.fetch) && fingerprint.reads.every(({ topic }) => watchedTopics.includes(topic));
    run.onProgress?.({ type: 'rendered', warnings });
    return rendered;
  }

  async #reuseOrRender(request: RenderRequest, run: RenderRun): Promise<Rendered> {
    const { app, cluster, lookups, fetch, folder, template: steps, placement = '' } = request;
    const sources = { ...run.sources, mask: new Mask() };
    run.sources.mask.include(sources.mask);
    const context: RenderContext = { app, sources, cluster, lookups, jobs: run.jobs, limits: run.limits };
    const anew = (previous: Previous | undefined) => renderAnew(request, context, run, previous);
    const deployed = this.#last ? undefined : await request.recall?.();
    const last = this.#last ?? fromHistory(deployed, sources.mask);
    if (!last) return anew(deployed && { ...deployed, ...deployed.revision });

    const { fingerprint, empty } = last.memo;
    if (folder) return anew({ empty });
    const { contentId, resolved } = await fetching(fetch, run, () => resolveSteps(fetch, sources));
    if (!(await isStillCurrent(fingerprint, { steps, contentId }, context))) return anew({ empty });
    run.sources.mask.include(last.mask);
    if (last.memo.placement !== placement) {
      if (last.isRecalled) return anew({ empty, resources: resourcesOf(last) });
      last.memo = { ...last.memo, placement };
    }
    run.onProgress?.({ type: 'step', step: 'template' });
    return Object.assign(last, { resolved });
  }
}

async function renderAnew(
  request: RenderRequest,
  context: RenderContext,
  run: RenderRun,
  previous: Previous | undefined,
): Promise<Rendered> {
  const { fetch, folder, template: steps, placement = '' } = request;
  const empty = new Map<string, EmptyInput>();
  const sources = { ...context.sources, onEmpty: (input: EmptyInput) => empty.set(input.name, input) };
  const fetched = folder
    ? { folder, contentId: '', resolved: [] }
    : await fetching(fetch, run, () => fetchSteps(fetch, sources));
  const [{ resolved }, hasGeneratedValues] = [fetched, mayGenerateValues(steps)];
  run.onProgress?.({ type: 'step', step: 'template' });
  const renderWith = async (lookups: Lookups | undefined): Promise<Rendered> => {
    run.onProgress?.({ type: 'rendering' });
    const { output, warnings, fingerprint } = await render({ ...fetched, steps }, { ...context, sources, lookups });
    const memo = { fingerprint, empty: [...empty.keys()], warnings: clippedLines(warnings, 10), placement };
    return { manifests: parserOf(output), mask: sources.mask, resolved, memo, hasGeneratedValues };
  };
  const deployed = hasGeneratedValues && previous?.isFrom?.(resolved) !== false && previous?.resources;
  const rendered =
    (deployed && (await renderKeeping(deployed, renderWith, request))) || (await renderWith(request.lookups));
  if (previous) request.checkEmpty?.([...empty.values()], previous.empty);
  return rendered;
}

async function fetching<Result extends { resolved: Resolved[] }>(
  steps: readonly FetchStep[],
  run: RenderRun,
  work: () => Promise<Result>,
): Promise<Result> {
  run.onProgress?.({ type: 'step', step: 'fetch' });
  const result = await (run.aside && !areInline(steps) ? run.aside(work) : work());
  run.onProgress?.({ type: 'fetched', resolved: result.resolved });
  return result;
}

const resourcesOf = ({ manifests }: Rendered) => manifests().map(({ resource }) => resource);

function fromHistory(deployed: LastDeploy | undefined, mask: Mask): Rendered | undefined {
  const { number, resources = [], memo } = deployed?.revision ?? {};
  return (
    memo && { manifests: parserOfList(`revision ${number}`, resources), mask, resolved: [], memo, isRecalled: true }
  );
}

/** Renders as for a first install, and puts in the generated values that the deployed resources have. */
async function renderKeeping(
  deployed: readonly Resource[],
  renderWith: (lookups: Lookups | undefined) => Promise<Rendered>,
  { lookups }: RenderRequest,
): Promise<Rendered | undefined> {
  const beforeInstall: Lookups | undefined = lookups && {
    ...lookups,
    read: (path, accept) => lookups.read(path, accept).then(lookups.foreignPart),
  };
  const [first, second] = [await renderWith(beforeInstall), await renderWith(beforeInstall)];
  const resources = withDeployedValues(resourcesOf(first), resourcesOf(second), deployed);
  return resources && { ...first, manifests: parserOfList('the rendered resources', resources) };
}

function parserOfList(name: string, items: readonly Resource[]): Rendered['manifests'] {
  return parserOf({ name, text: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });
}

/** A function of its own, so that the closure keeps nothing of the run alive but the text. */
function parserOf({ name, text }: { name: string; text: string }): Rendered['manifests'] {
  return () => {
    try {
      return parseManifests(text, name);
    } catch (error) {
      if (!(error instanceof StrakeError)) throw error;
      // Without the excerpt, which can show what was decrypted.
      throw new StrakeError(error.message, { code: error.code, at: error.at, waysOn: error.waysOn });
    }
  };
}

export function describeResolved(resolved: Resolved): string {
  switch (resolved.kind) {
    case 'inline':
      return 'inline files';
    case 'image':
    case 'imgpkgBundle':
      return `${resolved.kind} ${resolved.image}${resolved.tag ? ` (${resolved.tag})` : ''}`;
    case 'http':
      return `download sha256:${resolved.sha256}`;
    case 'git':
      return `git commit ${resolved.commit}`;
    case 'helmChart':
      return `chart ${resolved.name} ${resolved.version} (${resolved.digest})`;
  }
}
