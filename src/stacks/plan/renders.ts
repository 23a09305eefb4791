// Renders the charts of a run: few at a time, and once for all targets on which a chart must come out the same.
import { hash } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { LRUCache } from 'lru-cache';
import { canonicalJson, Slots } from '../../base/index.ts';
import { type Chart, type ClusterReader, readChartFiles, renderChart } from '../../render/index.ts';

type Render = typeof renderChart;

interface Rendered {
  result: Awaited<ReturnType<Render>>;
  /** What Helm asked the cluster, and a hash of each answer. */
  asked: { path: string; accept: string; answer: string }[];
}

/** Template functions that give another result each time. Two clusters must never get one generated password. */
const unrepeatable =
  /\b(?:rand[A-Z]\w*|gen[A-Z]\w*|uuidv4|now|ago|shuffle|bcrypt|htpasswd|encryptAES|getHostByName|lookup)\b/;

/** Whether a path of the API names objects, as opposed to the version, discovery or a schema. */
export const namesObjects = (path: string) => /^\/(?:api|apis\/[^/?]+)\/[^/?]+\/[^/?]/.test(path);

export class Renders {
  // Helm is bound by the processor, and each process takes about 100 MB.
  readonly #slots = new Slots(Math.min(8, availableParallelism() + 1), 1);
  /** A result holds its chart's files. Targets are planned in step, so only the latest renders are of use. */
  readonly #rendered = new LRUCache<string, Promise<Rendered | undefined>>({ max: 64 });
  readonly #repeatable = new Map<string, Promise<boolean>>();

  readonly render: Render = async (request, context) => {
    const { chart, cluster, values = [], ...rest } = request;
    const { signal } = context.sources;
    const texts = values.map(({ content }) => Buffer.from(content).toString());
    const { name, namespace, upgradeTo, crds, set } = rest;
    const key = hash('sha256', canonicalJson([chart.digest, name, namespace, upgradeTo, crds, set, texts]));

    const earlier = this.#rendered.get(key);
    if (earlier && !texts.some(callsUnrepeatable) && (await this.#isRepeatable(chart, signal))) {
      const rendered = await earlier;
      if (rendered && (await answersTheSame(cluster, rendered))) return rendered.result;
    }
    const rendering = this.#renderNow(request, context);
    if (!earlier)
      this.#rendered.set(
        key,
        rendering.catch(() => undefined),
      );
    return (await rendering).result;
  };

  async #renderNow(...[request, context]: Parameters<Render>): Promise<Rendered> {
    const asked: Rendered['asked'] = [];
    const cluster: ClusterReader = async (path, accept) => {
      const reply = await request.cluster(path, accept);
      asked.push({ path, accept, answer: hashOfReply(reply) });
      return reply;
    };
    const release = await this.#slots.take(this, context.sources.signal);
    return { asked, result: await renderChart({ ...request, cluster }, context).finally(release) };
  }

  #isRepeatable(chart: Chart, signal: AbortSignal): Promise<boolean> {
    const check = async () => {
      const files = await readChartFiles(chart, /^/, signal);
      return ![...files.values()].some((bytes) => callsUnrepeatable(Buffer.from(bytes).toString()));
    };
    const checking = this.#repeatable.get(chart.digest) ?? check();
    this.#repeatable.set(chart.digest, checking);
    return checking;
  }
}

/** Any file or value may be run as a template, through `tpl`. Everything from the first action on counts. */
export function callsUnrepeatable(text: string): boolean {
  const start = text.indexOf('{{');
  return start >= 0 && unrepeatable.test(text.slice(start));
}

async function answersTheSame(cluster: ClusterReader, { asked }: Rendered): Promise<boolean> {
  const same = asked.map(async ({ path, accept, answer }) => hashOfReply(await cluster(path, accept)) === answer);
  return (await Promise.all(same)).every(Boolean);
}

const hashes = new WeakMap<object, string>();

/** Discovery is large, and the renders of one cluster are all given the same object. */
function hashOfReply(reply: Awaited<ReturnType<ClusterReader>>): string {
  const known = hashes.get(reply) ?? hash('sha256', JSON.stringify(reply));
  hashes.set(reply, known);
  return known;
}
