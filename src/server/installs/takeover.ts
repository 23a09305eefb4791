import { StrakeError } from '../../base/index.ts';
import { chartsOf, readHelmRepositories } from '../../catalog/index.ts';
import { toYaml } from '../../manifest/index.ts';
import { type Call, findHelmRecord, type Install } from './locate.ts';
import { chartSummaryOf } from './rows.ts';

/**
 * The catalog's names for a plain Helm release's chart, those that list its version first. Helm does not record where
 * a chart came from, so the user has to say.
 */
export async function findChartOrigins({ client, signal }: Call, install: Install): Promise<string[]> {
  if (install.kind !== 'helm') return [];
  const { source, version = '' } = chartSummaryOf(install.helm);
  return chartsOf(await readHelmRepositories(client, install.namespace, signal))
    .filter(({ name }) => name === source)
    .sort((a, b) => Number(b.versions.includes(version)) - Number(a.versions.includes(version)))
    .map(({ refName }) => refName);
}

/** Exactly as Helm was given them. With one that equals its default left out, the takeover would be an upgrade. */
export async function helmsValues(call: Call & { namespace: string }, name: string): Promise<string> {
  const { namespace } = call;
  const found = await findHelmRecord(call, { namespace, name });
  if (!found) throw new StrakeError(`there is no Helm release ${namespace}/${name}`, { code: 'not-found' });
  const { config } = found.helm;
  return config && Object.keys(config).length > 0 ? toYaml(config) : '';
}
