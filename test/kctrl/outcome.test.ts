import fc from 'fast-check';
import { expect, test } from 'vitest';
import { annotations } from '../../src/api/index.ts';
import { describeSource, outcomeOf } from '../../src/installs/index.ts';
import { strake } from '../support/strake.ts';
import { fails, words } from './support.ts';

test("an earlier run's result is never taken for the outcome", () => {
  const runs = fc.record({
    observedGeneration: fc.constantFrom(undefined, 1, 2),
    lastHandledRequest: fc.constantFrom(undefined, 'earlier', 'latest'),
    type: fc.constantFrom('Reconciling', 'ReconcileSucceeded', 'ReconcileFailed'),
  });
  const metadata = { generation: 2, annotations: { [annotations.reconcileRequest]: 'latest' } };
  const property = fc.property(runs, ({ type, ...status }) => {
    const outcome = outcomeOf({ metadata, spec: {}, status: { ...status, conditions: [{ type, status: 'True' }] } });
    const answers = status.observedGeneration === 2 && status.lastHandledRequest === 'latest';
    expect(outcome).toBe(answers ? { ReconcileSucceeded: 'succeeded', ReconcileFailed: 'failed' }[type] : undefined);
  });
  fc.assert(property, { seed: 5, numRuns: 300 });
});

test("a source is described without its address's login", () => {
  const git = { url: 'https://me:hunter2@git.example.com/shop', ref: 'v1' };

  expect(describeSource({ path: 'a', git })).toBe('git https://git.example.com/shop v1');
  expect(describeSource({ http: { url: 'https://example.com/shop.tgz?token=hunter2' } })).toBe(
    'http https://example.com/shop.tgz',
  );
});

test.for([
  { line: 'dev -f app.yml --local', says: 'strake render' },
  { line: 'app release -v 1.0.0', says: 'strake package release' },
])("kctrl's $line points to $says", async ({ line, says }) => {
  expect(await fails(strake(words(line)))).toContain(says);
});
