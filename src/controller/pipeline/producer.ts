import type { PipelineStatus } from '../../api/index.ts';
import { clippedLines, StrakeError } from '../../base/index.ts';
import type { RenderMemo } from '../../installs/index.ts';
import { renderJobsFor } from '../../installs/index.ts';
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
import {
  type EmptyInput,
  type FetchStep,
  fetchSteps,
  type Resolved,
  resolveSteps,
  type SourceContext,
} from '../../sources/index.ts';
import type { Run, Runtime } from '../runtime/index.ts';
import { withDeployedChance } from './chance.ts';
import type { Report } from './report.ts';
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
  template: readonly TemplateStep[];
  cluster: ClusterFacts;
  lookups?: Required<Lookups>;
  /** Stands for the settings that move or select resources before they are stored in the history. */
  placement?: string;
  /** Asked while this process has no render of its own. Undefined for an object that has deployed nothing. */
  recall?(): Promise<Deployed | undefined>;
  /** Throws for an input that must not have become empty. `before` is undefined if the last render is not known. */
  checkEmpty?(inputs: readonly EmptyInput[], before: readonly string[] | undefined): void;
}

/** What an object has deployed last. */
export interface Deployed {
  /** Undefined where no history is kept. */
  revision?: { number: number; resources: Resource[]; memo: RenderMemo | undefined };
  /** Whether it came from these sources, as far as the history's description tells. */
  isFrom(resolved: readonly Resolved[]): boolean;
}

export interface Rendition extends Product {
  resolved: Resolved[];
  memo: RenderMemo;
  /** It is a stored revision, whose resources are in their namespaces already. */
  isRecalled?: boolean;
  /** Rendering again might give other values. */
  isByChance?: boolean;
}

/** What is known of the render before. */
interface Earlier extends Partial<Pick<Deployed, 'isFrom'>> {
  empty?: string[];
  /** They cannot be used as they are, though no input is known to have changed: what chance made of them is kept. */
  resources?: Resource[];
}

type StepReport = Pick<Report<PipelineStatus>, 'step' | 'detail'>;

const watchedTopics = ['Secret', 'ConfigMap', 'metadata'];
const areInline = (steps: readonly FetchStep[]) => steps.every(({ source }) => source.kind === 'inline');

/** Of the template languages only Helm's can make a value by chance, or from the clock. */
export const usesChance = (steps: readonly TemplateStep[]) => steps.some(({ kind }) => kind === 'helmTemplate');

/** Fetches and renders for one object, and does neither while the last result, of any process, still holds. */
export class Producer {
  readonly #runtime: Runtime;
  readonly #report: StepReport | undefined;
  #last: Rendition | undefined;
  /** Nothing went into the last but the object, Secrets and ConfigMaps, whose changes all begin a run. */
  #isWatched = false;

  constructor(runtime: Runtime, report?: StepReport) {
    this.#runtime = runtime;
    this.#report = report;
  }

  /** What an idle pass may take without looking. Undefined where something has to be asked for news. */
  get watched(): Rendition | undefined {
    return this.#isWatched ? this.#last : undefined;
  }

  async produce(recipe: Recipe, run: Run): Promise<Rendition> {
    this.#isWatched = false;
    const rendition = await this.#reuseOrRender(recipe, run);
    const { fingerprint, warnings } = rendition.memo;
    this.#last = rendition;
    this.#isWatched = areInline(recipe.fetch) && fingerprint.reads.every(({ topic }) => watchedTopics.includes(topic));
    this.#report?.detail('template', { stderr: warnings.join('\n') || undefined });
    return rendition;
  }

  async #reuseOrRender(recipe: Recipe, run: Run): Promise<Rendition> {
    const { app, cluster, lookups, fetch, template: steps, placement = '' } = recipe;
    const sources = { ...tenantSources(this.#runtime, run, app.namespace), mask: new Mask() };
    run.mask.include(sources.mask);
    const context: RenderContext = { app, sources, cluster, lookups, jobs: renderJobsFor(run) };
    const deployed = this.#last ? undefined : await recipe.recall?.();
    const last = this.#last ?? recalledRendition(deployed, sources.mask);
    if (!last) return this.#render(recipe, context, run, deployed && { ...deployed, ...deployed.revision });

    const { contentId, resolved } = await this.#fetch(resolveSteps, fetch, sources, run);
    const { fingerprint, empty } = last.memo;
    if (!(await isStillCurrent(fingerprint, { steps, contentId }, context)))
      return this.#render(recipe, context, run, { empty });
    run.mask.include(last.mask);
    if (last.memo.placement !== placement) {
      if (last.isRecalled) return this.#render(recipe, context, run, { empty, resources: resourcesOf(last) });
      last.memo = { ...last.memo, placement };
    }
    this.#report?.step('template');
    return Object.assign(last, { resolved });
  }

  async #render(recipe: Recipe, context: RenderContext, run: Run, earlier: Earlier | undefined): Promise<Rendition> {
    const { fetch, template: steps, placement = '' } = recipe;
    const empty = new Map<string, EmptyInput>();
    const sources = { ...context.sources, onEmpty: (input: EmptyInput) => empty.set(input.name, input) };
    const fetched = await this.#fetch(fetchSteps, fetch, sources, run);
    const [{ resolved }, isByChance] = [fetched, usesChance(steps)];
    this.#report?.step('template');
    const make = async (lookups: Lookups | undefined): Promise<Rendition> => {
      this.#runtime.metrics.renders.inc();
      const { output, warnings, fingerprint } = await render({ ...fetched, steps }, { ...context, sources, lookups });
      const memo = { fingerprint, empty: [...empty.keys()], warnings: clippedLines(warnings, 10), placement };
      return { ...productOf(output, sources.mask), resolved, memo, isByChance };
    };
    const resources = isByChance && earlier?.isFrom?.(resolved) !== false && earlier?.resources;
    const rendition = (resources && (await remake(resources, make, recipe))) || (await make(recipe.lookups));
    if (earlier) recipe.checkEmpty?.([...empty.values()], earlier.empty);
    return rendition;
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
}

const resourcesOf = (product: Product) => product.manifests().map(({ resource }) => resource);

function recalledRendition(deployed: Deployed | undefined, mask: Mask): Rendition | undefined {
  const { number, resources = [], memo } = deployed?.revision ?? {};
  return memo && { ...productOfResources(`revision ${number}`, resources, mask), resolved: [], memo, isRecalled: true };
}

/** Renders as for a first install, and puts in what chance made of the deployed resources. */
async function remake(
  deployed: readonly Resource[],
  make: (lookups: Lookups | undefined) => Promise<Rendition>,
  { lookups }: Recipe,
): Promise<Rendition | undefined> {
  const beforeInstall: Lookups | undefined = lookups && {
    ...lookups,
    read: (path, accept) => lookups.read(path, accept).then(lookups.foreignPart),
  };
  const [first, second] = [await make(beforeInstall), await make(beforeInstall)];
  const resources = withDeployedChance(resourcesOf(first), resourcesOf(second), deployed);
  return resources && { ...first, ...productOfResources('the rendered resources', resources, first.mask) };
}

function productOfResources(name: string, items: readonly Resource[], mask: Mask): Product {
  return productOf({ name, text: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) }, mask);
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
