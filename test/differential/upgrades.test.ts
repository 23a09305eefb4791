// The differential test. `npm run differential` sets the variables.
import { expect } from 'vitest';
import { mapConcurrently } from '../../src/base/index.ts';
import { identityOf } from '../../src/manifest/index.ts';
import { test } from '../support/cluster.ts';
import { gadgetDefinition } from './manifests.ts';
import { pairOf, play } from './pair.ts';

const { DIFFERENTIAL_PAIRS = '150', DIFFERENTIAL_SEED: seed = '1', DIFFERENTIAL_FIRST = '1' } = process.env;
const numbers = Array.from({ length: Number(DIFFERENTIAL_PAIRS) }, (_, index) => Number(DIFFERENTIAL_FIRST) + index);
const say = (text: string) => process.stderr.write(`${text}\n`);

test(`${numbers.length} upgrades, from seed ${seed}, end where a fresh install would`, {
  timeout: 120_000 + numbers.length * 3000,
}, async ({ cluster }) => {
  const group = `${cluster.namespace}.example.com`;
  await cluster.create(gadgetDefinition(group));
  await cluster.typeOf(`Gadget.${group}`);
  // Asking for the kinds again, and with them for the schemas, would cost more than all the rest.
  const discovery = await cluster.client.discover({ fresh: true });
  cluster.client.discover = async () => discovery;
  cluster.typeOf = async (kind) => discovery.find(typeof kind === 'string' ? { group: '', kind } : identityOf(kind));
  const tally = { updated: 0, refused: 0 };
  const failed = [];

  await mapConcurrently(numbers, 8, async (number) => {
    const pair = pairOf(seed, number, group);
    try {
      tally[await play(cluster, pair)]++;
    } catch (error) {
      failed.push(number);
      const { a, b, ...course } = pair;
      const lines = [
        ...(error.details ?? []),
        ...differences(error.expected, error.actual),
        `A: ${JSON.stringify(a)}`,
        `B: ${JSON.stringify(b)}`,
      ];
      say(`FAILED: ${a.kind} ${JSON.stringify(course)}: ${error.message}\n  ${lines.join('\n  ')}`);
      say(`  to run it again: npm run differential -- 1 ${seed} ${number}`);
    }
    const played = tally.updated + tally.refused + failed.length;
    if (played % 100 === 0 && process.env.DIFFERENTIAL_PAIRS) say(`${played} of ${numbers.length} pairs played`);
  });

  if (process.env.DIFFERENTIAL_PAIRS)
    say(`${tally.updated} updated, ${tally.refused} rightly refused, ${failed.length} failed`);
  expect(failed, 'these pairs failed, as told above').toEqual([]);
});

function differences(expected, actual, path = ''): string[] {
  if (JSON.stringify(expected) === JSON.stringify(actual)) return [];
  if (!(expected instanceof Object && actual instanceof Object))
    return [`${path}: expected ${JSON.stringify(expected)}, got ${JSON.stringify(actual)}`];
  return Object.keys({ ...expected, ...actual }).flatMap((key) =>
    differences(expected[key], actual[key], `${path}.${key}`),
  );
}
