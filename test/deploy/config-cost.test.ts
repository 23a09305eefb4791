import { expect, test } from 'vitest';
import { parseConfig, recordedConfig } from '../../src/deploy/config/config.ts';
import { originNamed } from '../../src/manifest/index.ts';

const resourceMatchers = [{ allMatcher: {} }];
const path = ['data', { regex: '^a' }];
const rebaseRule = { type: 'remove', path, resourceMatchers };

test.for([
  {
    name: 'a regular expression outside a rebase rule',
    rules: { diffMaskRules: [{ path, resourceMatchers }] },
    says: 'diffMaskRules[0].path[1].regex can be used only in the paths of a rebase rule',
  },
  {
    name: "one in a rebase rule's matcher",
    rules: { rebaseRules: [{ ...rebaseRule, resourceMatchers: [{ emptyFieldMatcher: { path } }] }] },
    says: 'can be used only in the paths of a rebase rule',
  },
  {
    name: 'one that is not valid',
    rules: { rebaseRules: [{ ...rebaseRule, path: [{ regex: '(' }] }] },
    says: 'rebaseRules[0].path[0].regex is not a valid regular expression',
  },
  {
    name: 'thousands of matchers',
    rules: { rebaseRules: [{ ...rebaseRule, resourceMatchers: Array(2500).fill({ allMatcher: {} }) }] },
    says: "takes the app's kapp Config past 5000 values",
  },
])('a Config with $name is refused, but opens in a record', async ({ rules, says }) => {
  await expect(parseConfig([{ resource: rules, origin: originNamed('app.yml') }], undefined)).rejects.toThrow(says);
  expect(recordedConfig([rules]).documents).toEqual([rules]);
});

test('each regular expression of a path filters the keys at its own depth', async () => {
  const [rule] = recordedConfig([
    { rebaseRules: [{ ...rebaseRule, path: [{ regex: '^a' }, { regex: 'b$' }] }] },
  ]).rebaseRules;

  expect(await rule.pathsIn({ a1: { ab: 1, ac: 2 }, b: { ab: 3 }, a2: ['b'] })).toEqual([['a1', 'ab']]);
});
