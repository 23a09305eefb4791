import { getEventListeners } from 'node:events';
import { expect, test } from 'vitest';
import { abortable, onAbort } from '../../src/base/index.ts';

test('a signal has no listener once all have stopped, so Node can collect one of AbortSignal.any', async () => {
  const source = new AbortController();
  const signal = AbortSignal.any([source.signal]);
  const told: string[] = [];

  await abortable(Promise.resolve(), signal);
  const stops = ['first', 'second'].map((name) => onAbort(signal, () => told.push(name)));
  stops[0]();
  source.abort();
  stops[1]();
  await new Promise(setImmediate);

  expect(told).toEqual(['second']);
  expect(getEventListeners(signal, 'abort')).toEqual([]);
});
