import { expect } from 'vitest';
import { appWording, releaseWording } from '../../src/api/index.ts';
import { wordWaysOn } from '../../src/base/index.ts';
import { flagWording } from '../../src/cli/wording.ts';
import { connect, StrakeError } from '../../src/library/index.ts';
import { test } from '../support/cluster.ts';
import { failure } from '../support/failure.ts';
import { configMap } from './support.ts';

const move = { kind: 'adoptFrom', goal: 'move it', value: 'shop/db', caveat: 'that is final' } as const;
const login = (value) => ({ kind: 'sourceLogin', goal: 'give a login', value }) as const;

test.for([
  { name: 'a flag', wording: flagWording, wayOn: move, says: ['move it with --adopt-from shop/db; that is final'] },
  { name: 'nothing, where there is no such field', wording: releaseWording, wayOn: move, says: [] },
  { name: 'the text that it is', wording: releaseWording, wayOn: 'use --adopt-from', says: ['use --adopt-from'] },
  {
    name: "the source's Secret",
    wording: appWording,
    wayOn: login('own'),
    says: [expect.stringContaining('Secret own')],
  },
  {
    name: 'another Secret than a placeholder',
    wording: appWording,
    wayOn: login('shop-fetch-0'),
    says: [expect.stringContaining('fetch-<i>-secret-name')],
  },
])('a way on is worded as $name', ({ wording, wayOn, says }) => {
  expect(wordWaysOn([wayOn], wording)).toEqual(says);
});

test("the library's ways on are sentences about its options", async ({ cluster }) => {
  await cluster.create(configMap('taken'));
  const app = connect({ kubeconfig: cluster.kubeconfig }).app('shop');

  const error = await failure(app.deploy([configMap('taken')]));

  expect(error).toBeInstanceOf(StrakeError);
  expect(error.waysOn).toEqual([expect.any(String), expect.stringContaining("with the option existing: 'adopt'")]);
});
