import { StrakeError } from '../../base/index.ts';
import { type Manifest, parseManifests } from '../../manifest/index.ts';
import { Mask } from '../../mask/index.ts';
import type { PipelineStatus } from '../../packaging/index.ts';
import {
  type AppMetadata,
  type ClusterFacts,
  type Fingerprint,
  isStillCurrent,
  type RenderContext,
  render,
  type TemplateStep,
} from '../../render/index.ts';
import {
  type Fetched,
  type FetchStep,
  fetchSteps,
  type Resolved,
  resolveSteps,
  type SourceContext,
} from '../../sources/index.ts';
import type { Run, Runtime } from '../runtime/index.ts';
import { clippedLines } from './failure.ts';
import type { Report } from './report.ts';
import { renderJobsFor } from './tenant-code.ts';
import { tenantSources } from './tenant-sources.ts';

/** What there is to deploy. While nothing that it was made from has changed, it is the very same object. */
export interface Product {
  /** Parsed on each call: between deploys only the text is kept, which is a fraction of the size. */
  manifests(): Manifest[];
  /** Of the secrets that went into it, for the runs that use it again. */
  mask: Mask;
}

export interface Recipe {
  /** Its namespace is where Secrets and ConfigMaps are read. */
  app: AppMetadata;
  fetch: readonly FetchStep[];
  /** A function chooses by the files alone: it is not asked again while they are the same. */
  template: readonly TemplateStep[] | ((fetched: Fetched<Resolved[]>) => readonly TemplateStep[]);
  cluster: ClusterFacts;
}

export type Rendition = Product & { resolved: Resolved[]; warnings: string[] };

type StepReport = Pick<Report<PipelineStatus>, 'step' | 'detail'>;

interface Made {
  rendition: Rendition;
  fingerprint: Fingerprint;
  steps: readonly TemplateStep[];
  /** Nothing went into it but the object, Secrets and ConfigMaps, whose changes all begin a run. */
  isWatched: boolean;
}

const watchedTopics = ['Secret', 'ConfigMap', 'metadata'];
const areInline = (steps: readonly FetchStep[]) => steps.every(({ source }) => source.kind === 'inline');

/** Fetches and renders for one object, and does neither while the last result still holds. */
export class Producer {
  readonly #runtime: Runtime;
  readonly #report: StepReport | undefined;
  #last: Made | undefined;

  constructor(runtime: Runtime, report?: StepReport) {
    this.#runtime = runtime;
    this.#report = report;
  }

  /** What an idle pass may take without looking. Undefined where something has to be asked for news. */
  get watched(): Rendition | undefined {
    return this.#last?.isWatched ? this.#last.rendition : undefined;
  }

  async produce(recipe: Recipe, run: Run): Promise<Rendition> {
    const { app, fetch, template, cluster } = recipe;
    const mask = new Mask();
    run.mask.include(mask);
    const sources = { ...tenantSources(this.#runtime, run, app.namespace), mask };
    const context: RenderContext = { app, sources, cluster, jobs: renderJobsFor(run) };
    const reused = await this.#reuse(recipe, context, run);
    if (reused) return reused;

    const fetched = await this.#fetch(fetchSteps, fetch, sources, run);
    this.#report?.step('template');
    this.#runtime.metrics.renders.inc();
    const steps = typeof template === 'function' ? template(fetched) : template;
    const { output, warnings, fingerprint } = await render({ ...fetched, steps }, context);
    const rendition = { ...productOf(output, mask), resolved: fetched.resolved, warnings };
    const isWatched = areInline(fetch) && fingerprint.reads.every(({ topic }) => watchedTopics.includes(topic));
    this.#last = { rendition, fingerprint, steps, isWatched };
    return this.#reported(rendition);
  }

  async #reuse({ fetch, template }: Recipe, context: RenderContext, run: Run): Promise<Rendition | undefined> {
    const last = this.#last;
    if (!last) return undefined;
    const { contentId, resolved } = await this.#fetch(resolveSteps, fetch, context.sources, run);
    const steps = typeof template === 'function' ? last.steps : template;
    if (!(await isStillCurrent(last.fingerprint, { steps, contentId }, context))) return undefined;
    run.mask.include(last.rendition.mask);
    this.#report?.step('template');
    return this.#reported(Object.assign(last.rendition, { resolved }));
  }

  async #fetch<Result extends { resolved: Resolved[] }>(
    get: (steps: readonly FetchStep[], sources: SourceContext) => Promise<Result>,
    steps: readonly FetchStep[],
    sources: SourceContext,
    run: Run,
  ): Promise<Result> {
    this.#report?.step('fetch');
    const work = () => get(steps, sources);
    const result = await (areInline(steps) ? work() : run.aside(work));
    this.#report?.detail('fetch', { stdout: result.resolved.map(describeResolved).join('\n') });
    return result;
  }

  #reported(rendition: Rendition): Rendition {
    this.#report?.detail('template', { stderr: clippedLines(rendition.warnings, 10).join('\n') || undefined });
    return rendition;
  }
}

/** Apart from `produce`, so that the closures keep nothing else of the run alive. */
export function productOf({ name, text }: { name: string; text: string }, mask: Mask): Product {
  return {
    manifests() {
      try {
        return parseManifests(text, name);
      } catch (error) {
        if (!(error instanceof StrakeError)) throw error;
        // Without the excerpt, which can show what was decrypted.
        throw new StrakeError(error.message, { code: error.code, at: error.at, waysOn: error.waysOn });
      }
    },
    mask,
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
