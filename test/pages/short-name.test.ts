import { expect, test } from 'vitest';
import { shortNameOf } from '../../web/src/ui/short-name.ts';
import { diceFrom } from '../support/dice.ts';

const arn = (region: string, account: string, name: string) => `arn:aws:eks:${region}:${account}:cluster/${name}`;

test.for([
  { names: ['kind-dev', 'admin@home'], short: ['kind-dev', 'admin@home'] },
  {
    names: [arn('eu-west-1', '111', 'shop-live'), arn('eu-west-1', '111', 'shop-test')],
    short: ['…shop-live', '…shop-test'],
  },
  {
    names: [arn('eu-west-1', '111', 'shop'), arn('us-east-1', '111', 'shop')],
    short: ['…eu-west-1…shop', '…us-east-1…shop'],
  },
  {
    names: ['gke_payments-live_europe-west1_main', 'gke_payments-test_europe-west1_main'],
    short: ['…payments-live…main', '…payments-test…main'],
  },
])('$short', ({ names, short }) => {
  expect(names.map((name) => shortNameOf(name, names))).toEqual(short);
});

test('names that differ have short forms that differ', () => {
  const { pick } = diceFrom(process.env.STRAKE_TEST_SEED ?? 1);
  for (let round = 0; round < 300; round++) {
    const draw = () => arn(pick(['eu-1', 'eu-2', 'us-1']), pick(['111', '222', '333']), pick(['shop', 'pay']));
    const names = [...new Set(Array.from({ length: 6 }, draw))];
    expect(new Set(names.map((name) => shortNameOf(name, names))).size, names.join()).toBe(names.length);
  }
});
