import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isNewer } from '../../src/sources/index.ts';
import { cellAfterKey, cellIn, layoutOf } from '../../web/src/fleet/layout.ts';
import { compareVersions, groupsOf, needsOf } from '../../web/src/fleet/matrix.ts';

function row(cluster: string, name: string, { kind = 'cli', namespace = 'shop', ...more } = {}) {
  return { cluster, kind, namespace, name, id: `${kind}/${namespace}/${name}`, state: 'ready', words: '', ...more };
}

const onTarget = (cluster: string, target: string, name: string, needs = [], more = {}) =>
  row(cluster, name, { namespace: target, stack: { name: 'platform', target, needs }, ...more });

const versions = (...all: string[]) => all.map((version) => ({ version }));
const manifests = (...all: string[]) => all.map((digest, index) => ({ version: `revision ${index + 1}`, digest }));

test.for([
  { name: 'equal versions', cells: versions('1.0.0', 'v1.0.0'), differ: [] },
  { name: 'all that are behind', cells: versions('1.9.0', '1.10.0', '1.9.0'), differ: [0, 2] },
  { name: 'a prerelease beside its release', cells: versions('2.0.0-rc.1', '2.0.0'), differ: [0] },
  { name: 'the odd commit', cells: versions('9a0b', '1c2d', '1c2d'), differ: [0] },
  { name: 'two commits, of which neither is the rule', cells: versions('9a0b', '1c2d'), differ: [0, 1] },
  { name: 'equal manifests at other revisions', cells: manifests('a', 'a'), differ: [] },
  { name: 'the odd manifests', cells: manifests('a', 'b', 'a'), differ: [1] },
  { name: 'an install that has deployed nothing yet', cells: [{}, ...versions('1.0.0')], differ: [] },
])('what differs: $name', ({ cells, differ }) => {
  const [{ apps }] = groupsOf(cells.map((more, index) => row(`c${index}`, 'web', more)));

  expect(apps[0].cells.flatMap(({ differs }, index) => (differs ? index : []))).toEqual(differ);
});

test('manifests in two namespaces have two digests, and are not said to differ for that', () => {
  const rows = ['a', 'b'].map((target) => onTarget('eu', target, 'web', [], { digest: target }));

  expect(groupsOf(rows)[0].apps).toMatchObject([{ differs: false }]);
});

test('versions are ordered as the engine orders them', () => {
  const part = fc.nat(11);
  const version = fc
    .tuple(fc.constantFrom('', 'v'), part, part, part, fc.constantFrom('', '-alpha', '-rc.2', '-rc.10'))
    .map(([lead, major, minor, patch, prerelease]) => `${lead}${major % 2}.${minor}.${patch % 2}${prerelease}`);

  fc.assert(
    fc.property(version, version, (a, b) => compareVersions(a, b) > 0 === isNewer(a, b)),
    { seed: 1, numRuns: 2000 },
  );
});

test('stacks come first, with each app after those that it needs', () => {
  const rows = [row('eu', 'alone'), onTarget('eu', 'eu', 'api', ['store']), onTarget('eu', 'eu', 'store')];

  expect(groupsOf(rows).map(({ stack, apps }) => [stack, ...apps.map(({ name }) => name)])).toEqual([
    ['platform', 'store', 'api'],
    [undefined, 'alone'],
  ]);
});

test('a need is the install on the same target, or the one that dependsOn names', () => {
  const dependsOn = [
    { kind: 'app', namespace: 'data', name: 'db' },
    { kind: 'clusterRelease', name: 'mesh' },
    { kind: 'release', namespace: 'shop', name: 'db' },
  ];
  const [web, api] = [onTarget('eu', 'b', 'web', ['db']), row('eu', 'api', { dependsOn })];
  const rows = [
    ...[onTarget('eu', 'a', 'db'), onTarget('us', 'b', 'db'), onTarget('eu', 'b', 'db')],
    row('eu', 'db', { kind: 'packageInstall', namespace: 'data' }),
    row('eu', 'mesh', { kind: 'clusterRelease', namespace: 'mesh' }),
  ];

  expect(needsOf(web, rows).map((need) => need.row)).toEqual([rows[2]]);
  expect(needsOf(api, rows).map((need) => need.row)).toEqual([rows[3], rows[4], undefined]);
});

test('every install has one cell, every line fills the lanes, and the keys reach every cell', () => {
  const clusters = ['eu', 'us', 'lab'];
  const any = (...choices: string[]) => fc.constantFrom(...choices);
  const stack = fc.record({ name: any('one', 'two'), target: any('a', 'b', 'c'), needs: fc.subarray(['web', 'db']) });
  const more = fc.record({
    kind: any('cli', 'app'),
    namespace: any('x', 'y'),
    stack: fc.option(stack, { nil: undefined }),
  });
  const install = fc.tuple(any(...clusters), any('web', 'db'), more).map((given) => row(...given));
  const keyOf = ({ cluster, id }) => `${cluster}/${id}`;

  const holds = (rows) => {
    const { columns, lines } = layoutOf(clusters, groupsOf(rows));
    const cells = lines.flatMap(({ slots, app }) => slots.flatMap((slot) => cellIn(slot, app) ?? []));
    const lanesOf = (slots) => slots.flatMap(({ cluster, span }) => Array(span).fill(cluster));
    const reached = new Set([cells[0].key]);
    for (const from of reached) {
      for (const key of ['ArrowDown', 'ArrowLeft', 'ArrowRight'])
        reached.add(cellAfterKey(lines, from, { key, ctrlKey: false }).key);
    }

    expect(cells.map(({ key }) => key).sort()).toEqual(rows.map(keyOf).sort());
    expect(new Set(lines.map(({ key }) => key)).size).toBe(lines.length);
    for (const { slots } of lines) expect(lanesOf(slots)).toEqual(lanesOf(columns));
    expect(reached.size).toBe(rows.length);
  };
  fc.assert(fc.property(fc.uniqueArray(install, { selector: keyOf, minLength: 1 }), holds), { seed: 1 });
});
