// For a user who has no service account with the rights that a package needs, and may not make one, as `edit` may not.

import { annotations, type Package } from '../../api/index.ts';
import { isLowerVersion } from '../../catalog/index.ts';
import { deployApp } from '../../deploy/index.ts';
import { type DirectPackage, evaluatorsFor, generatedName, originLabels, secretOf } from '../../installs/index.ts';
import type { Visit } from '../catalog/index.ts';
import { draftApp } from './direct.ts';
import type { Draft } from './installer.ts';
import { renderPackage } from './render-package.ts';
import type { DeployWish } from './wire.ts';

/** `upgrades` is the app as it is now, unless it is new. */
export async function draftDirectPackage(
  visit: Visit,
  wish: DeployWish,
  chosen: Package,
  upgrades?: { name: string; version: string },
): Promise<Draft> {
  const { refName, version } = chosen.spec;
  const place = { namespace: visit.namespace, name: upgrades?.name ?? wish.name ?? '' };
  const app = { kind: 'cli', ...place } as const;
  const install = {
    metadata: { ...place, annotations: wish.adopt ? { [annotations.existing]: 'adopt' } : undefined },
    spec: { values: wish.values ? [{ secretRef: { name: generatedName(place, 'values') } }] : [] },
  };
  const secrets = [secretOf(place, 'values', [{ name: 'values.yaml', bytes: Buffer.from(wish.values) }])];
  const render = () => renderPackage(visit, { install, package: chosen, secrets }, app);
  return {
    ...(await draftApp(visit, app, !upgrades)),
    downgradeFrom: upgrades && isLowerVersion(version, upgrades.version) ? upgrades.version : undefined,
    render,
    async apply() {
      const { options } = await render();
      await deployApp(visit.client, {
        ...options,
        input: {
          ...options.input,
          labels: { [originLabels.carvel]: 'true' },
          description: `${refName} ${version}`,
          source: { name: refName, version },
          attachment: { refName, version, values: wish.values } satisfies DirectPackage,
        },
        evaluators: evaluatorsFor(visit),
        // The install's page shows how its health goes.
        policy: { ...options.policy, wait: false },
      });
    },
  };
}
