import { StrakeError } from '../../base/index.ts';
import { chartsOf, readHelmRepositories } from '../../catalog/index.ts';
import { type Caller, findHelmRecord, type Install } from '../../installs/index.ts';
import { toYaml } from '../../manifest/index.ts';

/**
 * The catalog's names for a plain Helm release's chart, those that list its version first. Helm does not record where
 * a chart came from, so the user has to say.
 */
export async function findChartOrigins({ caller: { client, signal }, summary, release }: Install): Promise<string[]> {
  if (!release) return [];
  const { namespace, source, version = '' } = summary;
  return chartsOf(await readHelmRepositories(client, namespace, signal))
    .filter(({ name }) => name === source)
    .sort((a, b) => Number(b.versions.includes(version)) - Number(a.versions.includes(version)))
    .map(({ refName }) => refName);
}

/** Exactly as Helm was given them. With one that equals its default left out, the takeover would be an upgrade. */
export async function helmsValues(caller: Caller & { namespace: string }, name: string): Promise<string> {
  const { namespace } = caller;
  const found = await findHelmRecord(caller, { namespace, name });
  if (!found) throw new StrakeError(`there is no Helm release ${namespace}/${name}`, { code: 'not-found' });
  const { config } = found.helm;
  return config && Object.keys(config).length > 0 ? toYaml(config) : '';
}
