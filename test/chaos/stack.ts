// In a stack, a round's app has companions in a namespace that the stack makes: one that it needs, and one that comes and goes.
import { expect } from 'vitest';
import { listApps } from '../../src/deploy/index.ts';
import { configMap, yaml } from '../deploy/support.ts';
import { stackOf } from '../stacks/support.ts';
import { folderOf } from '../support/files.ts';

const companionsOf = ({ verb, number }) => (verb === 'delete' ? [] : ['base', ...(number % 2 === 0 ? ['extra'] : [])]);
const homeOf = (namespace: string) => `${namespace}-stack`;

/** Gives the folder of a step's stack. */
export function writeStack(step, { name, namespace, manifests }): string {
  const companions = companionsOf({ ...step, verb: 'deploy' });
  const apps = [
    { name, namespace, files: ['app.yml'], needs: ['base'] },
    ...companions.map((one) => ({
      name: one,
      namespace: homeOf(namespace),
      files: [`${one}.yml`],
      needs: one === 'extra' ? [name] : [],
    })),
  ];
  return folderOf({
    'strake.yaml': stackOf({ targets: [{ name: 'test', context: 'test' }], apps }, namespace),
    'app.yml': manifests,
    ...Object.fromEntries(
      companions.map((one) => [`${one}.yml`, yaml([configMap(one, { step: String(step.number) })])]),
    ),
  });
}

/** The companions' objects and records are exactly the step's. A rollback is of the app alone. */
export async function expectCompanions(step, cluster): Promise<void> {
  if (step.verb === 'rollback') return;
  const { client, namespace } = cluster;
  const home = homeOf(namespace);
  const companions = companionsOf(step);
  const objects = (await cluster.list('ConfigMap', { namespace: home })).filter(({ data }) => data?.step);
  expect(
    objects.map(({ metadata, data }) => `${metadata.name} ${data.step}`),
    "the stack's other apps are wrong",
  ).toEqual(companions.map((name) => `${name} ${step.number}`));
  const heads = await listApps(client, { namespace: home, stack: namespace, onUnreadable: expect.fail });
  expect(
    heads.map(({ app, revisions }) => `${app.name} ${revisions.at(-1).status}`).sort(),
    "the stack's records are wrong",
  ).toEqual(companions.map((name) => `${name} succeeded`));
}
