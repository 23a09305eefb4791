import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, test } from 'vitest';
import { freePort, isListening, listen, loopback } from '../../src/sandbox/loopback.ts';

test('a free port refuses connections, but for the times that a server which names it listens', async () => {
  const port = await freePort();
  for (const _ of [1, 2]) {
    expect(await isListening(port)).toBe(false);
    const server = createServer((socket) => socket.destroy());
    await once(server.listen(port, loopback), 'listening');
    expect(await isListening(port)).toBe(true);
    await once(server.close(), 'close');
  }
});

// Were they merely released, some twenty would be given out again.
test('nobody who asks for any port gets one that is kept free', async () => {
  const kept = new Set(await Promise.all(Array.from({ length: 100 }, freePort)));
  const given = [];
  for (let count = 0; count < 1500; count++) {
    const { port, close } = await listen(createServer());
    given.push(port);
    await close();
  }
  expect(given.filter((port) => kept.has(port))).toEqual([]);
});
