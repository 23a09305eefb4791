import { hash } from 'node:crypto';
import type { Release } from '../../api/index.ts';
import { keepsVersion, releaseNameOf } from '../../api/index.ts';
import { canonicalJson, StrakeError } from '../../base/index.ts';
import { type ReleaseSource, standsAt } from '../../helm/index.ts';
import {
  fetchChart,
  installedVersion,
  readReleaseValues,
  refuseEmptied,
  refuseEmptiedSinceDeploy,
} from '../../installs/index.ts';
import { Mask } from '../../mask/index.ts';
import { addSecretValues, readChartName } from '../../render/index.ts';
import type { EmptyInput } from '../../sources/index.ts';
import type { Target } from '../clusters/index.ts';
import { type Pass, type Product, productOf } from '../pipeline/index.ts';
import type { Runtime } from '../runtime/index.ts';
import { observe } from './observed.ts';
import type { Polls } from './polls.ts';
import { sourcesFor } from './sources.ts';

/** What a release is to be made from. Rendering is left to the deploy, which knows whether there is any need. */
export interface Prepared {
  source: ReleaseSource;
  /** Of all that it was made from, the spec's generation included. It tells nothing of a Secret. */
  id: string;
  /** The very same one ends an idle pass. */
  product: Product;
  chart: { name: string; version: string };
  /** The names of the inputs that are empty. */
  empty: string[];
}

/** Gathers one Release's chart and values. */
export class Preparer {
  latest: Prepared | undefined;
  readonly #runtime: Runtime;
  readonly #polls: Polls;

  constructor(runtime: Runtime, polls: Polls) {
    this.#runtime = runtime;
    this.#polls = polls;
  }

  /** `revision` is the one that was last deployed. */
  async prepare(pass: Pass<Release>, target: Target, revision: number | undefined): Promise<Prepared> {
    const { object } = pass;
    const before = this.latest;
    const empty: EmptyInput[] = [];
    const { versions, ...values } = await readReleaseValues(object, pass, (input) => empty.push(input));
    await this.#refuseEmptied(empty, pass, target);
    const { file, chart } = await this.#chart(pass, target);
    const id = hash('sha256', canonicalJson([object.metadata.generation, file.digest, versions])).slice(0, 16);
    const isSame = before?.id === id && !(await this.#helmHasBeenAtIt(pass, target, revision));
    const product = isSame ? before.product : productFor(values);
    this.latest = { id, product, chart, source: { ...values, chart: file }, empty: empty.map(({ name }) => name) };
    return this.latest;
  }

  /** What the chart calls itself. If it cannot be had, as when its repository is gone, what the spec calls it. */
  async chartName(pass: Pass<Release>): Promise<string | undefined> {
    const { object, signal } = pass;
    try {
      const { file, resolved } = await fetchChart(object, undefined, sourcesFor(this.#runtime, object, pass));
      return await readChartName({ path: file, digest: resolved.digest }, signal);
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof StrakeError)) throw error;
      return object.spec.forProvider.chart.name;
    }
  }

  async #refuseEmptied(empty: readonly EmptyInput[], { object, signal }: Pass<Release>, target: Target) {
    const app = { kind: 'release', namespace: target.namespace, name: object.metadata.name } as const;
    if (this.latest) refuseEmptied(empty, this.latest.empty, app);
    else await refuseEmptiedSinceDeploy(target.client, app, empty, signal);
  }

  async #chart(pass: Pass<Release>, target: Target) {
    const { object, isIdle } = pass;
    const known = this.latest;
    const kept = await this.#keptVersion(pass, target);
    if (isIdle && known && this.#polls.recent(object, kept) === known.source.chart.digest)
      return { file: known.source.chart, chart: known.chart };
    const { file, resolved } = await pass.aside(() =>
      fetchChart(object, kept, sourcesFor(this.#runtime, object, pass)),
    );
    const { digest, name, version } = resolved;
    this.#polls.note(object, kept, digest);
    return { file: { path: file, digest }, chart: { name, version } };
  }

  async #keptVersion({ object, isIdle, signal }: Pass<Release>, target: Target) {
    if (!keepsVersion(object)) return undefined;
    if (isIdle && this.latest) return this.latest.chart.version;
    return installedVersion(object, await observe(object, target, signal));
  }

  /** It may have left every object as it was. In the controller's own cluster, a watch tells of that. */
  async #helmHasBeenAtIt({ object, isIdle, signal }: Pass<Release>, target: Target, revision: number | undefined) {
    if (!isIdle || target.cluster.client === this.#runtime.client) return false;
    return !(await standsAt(target.client, releaseNameOf(object), revision, signal));
  }
}

/** It has no manifests of its own. It is there for its mask. */
export function productFor({ values = [], set, patches = [] }: Omit<ReleaseSource, 'chart'>): Product {
  const mask = new Mask();
  addSecretValues(mask, { values: [...values, ...patches], set });
  return productOf({ name: 'the chart', text: '' }, mask);
}
