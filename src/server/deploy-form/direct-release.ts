// For a user who may not create Releases, as `edit` and `admin` may not.

import type { CatalogChart } from '../../catalog/index.ts';
import type { StoredRecord } from '../../deploy/index.ts';
import { type DeployReleaseOptions, deployRelease, observeRelease, releaseOf } from '../../helm/index.ts';
import { evaluatorsFor, originLabels } from '../../installs/index.ts';
import { toYaml } from '../../manifest/index.ts';
import { addressOf, type Visit } from '../catalog/index.ts';
import { draftApp, notFromCatalog } from './direct.ts';
import type { Draft } from './installer.ts';
import { fetchedChart, renderChart } from './render-chart.ts';
import type { DeployWish } from './wire.ts';

export async function readDirectRelease({ client, signal }: Visit, record: StoredRecord) {
  const { app } = record.head;
  const [repository, release] = [record.object.metadata.labels?.[originLabels.helm], releaseOf(record)];
  const state = release && (await observeRelease(client, { app, release, signal }));
  if (!state) throw notFromCatalog(app.name);
  const values = Object.keys(state.values).length > 0 ? toYaml(state.values) : '';
  return { refName: `${repository}/${state.chart.name}`, version: state.chart.version, values };
}

/** `upgrades` is the name of the app, unless it is new. */
export async function draftDirectRelease(
  visit: Visit,
  wish: DeployWish,
  { chart, version, upgrades }: { chart: CatalogChart; version: string; upgrades?: string },
): Promise<Draft> {
  const { client, namespace, signal } = visit;
  const name = upgrades ?? wish.name ?? '';
  const place = { app: { kind: 'cli', namespace, name }, release: { namespace, name }, signal } as const;
  const address = addressOf(chart, namespace);
  const repository = chart.repository.metadata.name;
  const options = async (): Promise<DeployReleaseOptions> => {
    const { chart, ...context } = await fetchedChart(visit, { ...address, chart: { ...address.chart, version } });
    return {
      ...place,
      ...context,
      input: {
        chart,
        values: [{ name: 'the values', content: wish.values, secret: true }],
        labels: repository.length <= 63 ? { [originLabels.helm]: repository } : undefined,
      },
      evaluators: evaluatorsFor(visit),
      // The install's page shows how its health goes.
      policy: { takeOwnership: wish.adopt, wait: false },
    };
  };
  return {
    ...(await draftApp(visit, place.app, !upgrades)),
    render: async () => renderChart(visit, await options(), !upgrades),
    apply: async () => void (await deployRelease(client, await options())),
  };
}
