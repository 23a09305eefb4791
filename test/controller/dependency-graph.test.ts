import { expect, test } from 'vitest';
import { formatDependency, parseDependency } from '../../src/api/index.ts';
import { DependencyGraph, describeRef, refOf } from '../../src/controller/dependencies/graph.ts';

const ready = { observedGeneration: 1, conditions: [{ type: 'ReconcileSucceeded', status: 'True' }] };

/** `name` and `needs` are as `--depends-on` takes them. */
function member(name: string, needs: string[] = [], { status = {}, spec = {}, admits, ...metadata } = {}) {
  const { kind = 'App', ...place } = parseDependency(name);
  const annotations = { 'strake.dev/dependants-from': admits, ...metadata.annotations };
  return {
    kind: kind.replace('Cluster', ''),
    metadata: { ...place, uid: name, generation: 1, ...metadata, annotations },
    spec: { dependsOn: needs.map(parseDependency), ...spec },
    status: kind.endsWith('Release')
      ? { observedGeneration: 1, phase: 'ReconcileSucceeded', ...status }
      : { ...ready, ...status },
  };
}

const graphOf = (...members) =>
  new DependencyGraph({
    find: (ref) => members.find((one) => describeRef(refOf(one)) === describeRef(ref)),
    dependants: () => members,
  });

const [earlier, since] = ['2030-01-01T00:00:00.000Z', '2030-01-01T00:00:00.001Z'];
const synced = { syncedForDependants: since };

test.for([
  ['has synced since', { status: synced }, undefined],
  ['synced earlier', { status: { syncedForDependants: earlier } }, 'it is looking for changes of its own'],
  ['is paused with its result', { spec: { paused: true } }, undefined],
  ['is paused with a new spec', { spec: { paused: true }, generation: 2 }, 'it is paused'],
  ['has a new spec', { status: synced, generation: 2 }, 'it is not ready yet'],
  ['was kicked', { status: synced, annotations: { 'strake.dev/reconcile-request': 'now' } }, 'it is not ready yet'],
  ['is rolling out', { status: { ...synced, health: { state: 'Progressing' } } }, 'it is not healthy'],
  ['cannot be seen', { status: { ...synced, health: { state: 'Unknown' } } }, 'it is not healthy'],
  ['lacks an address', { status: { ...synced, unpublished: [{}] } }, 'its connection details are not published'],
  ['has failed', { status: { conditions: [{ type: 'ReconcileFailed', status: 'True' }] } }, 'it has failed'],
  ['is going', { status: synced, deletionTimestamp: since }, 'it is being deleted'],
])('a change waits or not for a dependency that %s', ([, state, cause]) => {
  const web = member('a/web', ['db']);
  expect(graphOf(web, member('a/db', [], state)).unmetFor(web, since)[0]?.cause).toBe(cause);
});

test.for([
  ['PackageInstall:a/web', 'db', 'PackageInstall:a/db'],
  ['App:a/web', 'Release:db', 'Release:a/db'],
  ['Release:a/web', 'ClusterRelease:db', 'ClusterRelease:db'],
  ['ClusterRelease:web', 'db', 'ClusterRelease:db'],
  ['ClusterRelease:web', 'Release:b/db', 'Release:b/db'],
])('for %s, %s means %s', ([name, needs, meant]) => {
  const web = member(name, [needs]);
  const others = ['App:a/db', 'PackageInstall:a/db', 'Release:a/db', 'Release:b/db'].map((one) => member(one));
  const graph = graphOf(web, ...others, member('ClusterRelease:db', [], { admits: 'a' }));
  expect(graph.dependenciesOf(web).map(({ metadata }) => metadata.uid)).toEqual([meant]);
  expect(graph.unmetFor(web)).toEqual([]);
});

test.for(['App:b/db', 'ClusterRelease:db'])('%s, without its consent, is as if it did not exist', (name) => {
  const [web, db] = [member('a/web', [name]), member(name, ['App:a/web'], { admits: 'c' })];
  const graph = graphOf(web, db);
  expect(graph.unmetFor(web)).toEqual(graphOf(web).unmetFor(web));
  expect([graph.cycleThrough(web), graph.dependantsOf(db)]).toEqual([undefined, []]);
});

test('each member of a cycle is told of it, but not the names that it may not know', () => {
  const a = member('a/web', ['Release:b/db'], { admits: 'b' });
  const b = member('Release:b/db', ['App:hidden'], { admits: 'a' });
  const hidden = member('b/hidden', ['a/web']);
  const outside = member('a/outside', ['web']);
  const graph = graphOf(a, b, hidden, outside);

  expect(graph.cycleThrough(a)).toEqual(['App a/web', 'Release b/db', 'an install of another namespace', 'App a/web']);
  expect(graph.cycleThrough(b)).toEqual(['Release b/db', 'App b/hidden', 'App a/web', 'Release b/db']);
  expect([graph.cycleThrough(outside), graph.dependantsOf(a)]).toEqual([undefined, [outside]]);
});

test('a dependency reads back as it is written, and anything else is refused', () => {
  for (const text of ['db', 'a/db', 'App:db', 'Release:a/db'])
    expect(formatDependency(parseDependency(text))).toBe(text);
  for (const text of ['Pod:db', 'a/b/c', 'a/', ':db']) expect(() => parseDependency(text)).toThrow('does not name');
});
