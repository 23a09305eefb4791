import fc from 'fast-check';
import { expect, test } from 'vitest';
import { deletionPlanOf } from '../../src/server/installs/deletion-plan.ts';

const keys = ['PersistentVolumeClaim', 'StatefulSet', 'Namespace'].flatMap((kind) =>
  ['a', 'b'].map((name) => `/${kind}/shop/${name}`),
);
const change = fc.record({
  key: fc.constantFrom(...keys),
  action: fc.constantFrom('delete', 'release', 'create'),
  data: fc.option(fc.subarray(keys.slice(0, 2), { minLength: 1 }), { nil: undefined }),
});

test('a deletion plan lists each object once, and all data that is lost first', () => {
  const property = fc.property(fc.uniqueArray(change, { selector: ({ key }) => key }), (changes) => {
    const { goes, stays, hooks } = deletionPlanOf({ changes, digest: '', gaps: [], obstacles: [] });
    const lost = new Set(changes.flatMap(({ data = [] }) => data));

    const listed = [...goes, ...stays, ...hooks].map(({ key }) => key);
    expect(listed.toSorted()).toEqual([...new Set([...lost, ...changes.map(({ key }) => key)])].sort());
    expect(new Set(listed.slice(0, lost.size))).toEqual(lost);
    expect(goes.filter(({ holdsData }) => holdsData)).toEqual(goes.slice(0, lost.size));
  });
  fc.assert(property, { seed: 1 });
});
