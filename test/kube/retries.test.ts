import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { builtin } from '../../src/kube/index.ts';
import { retryAfterMs } from '../../src/kube/retry-policy.ts';
import { test, until } from '../support/cluster.ts';
import { alteredKubeconfig, configMap, failureOf, serve, startRelay } from './fixtures.ts';

const applyTo = (client, name = 'a', options = {}) =>
  client.apply(builtin.configMap, configMap(name, { k: 'v' }), { fieldManager: 'test', ...options });

async function clientBehind(cluster, handler, { protocol = 'h2', ...timing } = {}) {
  const warnings = [];
  const proxy = await cluster.proxy(handler, { protocol });
  const client = cluster.clientFor(proxy.kubeconfig, { timing, onWarning: (text) => warnings.push(text) });
  return { proxy, client, warnings };
}

const faults = {
  'a reset': (request) => request.reset(),
  'a lost reply': (request) => request.loseReply(),
  silence: (request) => request.hold(),
  'half a reply': (request) => request.respond(200, '{"kind":', { 'content-type': 'application/json' }),
  "a gateway's 502": (request) => request.respond(502, '<html>Bad Gateway</html>'),
  'a change of leader': (request) => request.respond(500, { message: 'etcdserver: leader changed' }),
  'a webhook that is starting': (request) =>
    request.respond(500, { message: 'failed calling webhook "a.example.com"' }),
  'a race for a quota': (request) => request.respond(409, { reason: 'Conflict', details: { kind: 'resourcequotas' } }),
  429: (request) => request.respond(429),
};
const faultCases = Object.keys(faults).flatMap((fault) => ['h2', 'http/1.1'].map((protocol) => ({ fault, protocol })));

test.for(faultCases)('a write outlasts $fault over $protocol', async ({ fault, protocol }, { cluster }) => {
  const requestMs = fault === 'silence' ? 400 : 60_000;
  const { proxy, client } = await clientBehind(cluster, undefined, { protocol, requestMs });
  await client.text('/livez');
  let struck = 0;
  proxy.handler = (request) => ++struck <= 2 && faults[fault](request);

  expect((await applyTo(client)).data).toEqual({ k: 'v' });
  expect(struck).toBeGreaterThan(2);
});

test.for([
  { name: 'an unknown field', change: { dta: {} }, status: 500 },
  { name: 'a value of the wrong type', change: { data: { port: 80 } }, status: 500 },
  { name: 'a bad key', change: { data: { 'a b': '' } }, status: 422 },
])('$name is refused for good, after one request', async ({ change, status }, { cluster }) => {
  const { proxy, client } = await clientBehind(cluster);

  const error = await failureOf(
    client.apply(builtin.configMap, { ...configMap('a'), ...change }, { fieldManager: 'test' }),
  );

  expect(error).toMatchObject({ status, code: 'invalid' });
  expect(proxy.requests).toHaveLength(1);
});

test('a 403 after a lost connection counts only once the server is ready', async ({ cluster }) => {
  const { proxy, client } = await clientBehind(cluster);
  await client.text('/livez');
  const outcomeOf = async (answers) => {
    proxy.requests.length = 0;
    proxy.handler = (request) => {
      const answer = answers.shift();
      return answer && (answer === 'lost' ? request.reset() : request.respond(answer));
    };
    const outcome = await applyTo(client).then(
      () => 'done',
      ({ code }) => code,
    );
    return [...proxy.requests.map(({ path }) => path.split('/').at(-1)), outcome].join(' ');
  };

  expect(await outcomeOf([403])).toBe('a forbidden');
  expect(await outcomeOf(['lost', 403, 403, 403, 200])).toBe('a a readyz a readyz a done');
  expect(await outcomeOf(['lost', 403, 200, 403])).toBe('a a readyz a forbidden');
  expect(await outcomeOf([403])).toBe('a forbidden');
});

test('each attempt at a write waits for its permission, and a read does not', async ({ cluster }) => {
  const permits = [];
  const proxy = await cluster.proxy((request) => request.isWrite && permits.length === 1 && request.reset());
  const client = cluster.clientFor(proxy.kubeconfig, { beforeWrite: () => new Promise((go) => permits.push(go)) });

  const writing = applyTo(client);
  (await until(() => permits[0]))();
  const second = await until(() => permits[1]);

  expect(await client.get(builtin.configMap, { name: 'a' })).toBeUndefined();
  expect(proxy.writes()).toHaveLength(1);
  second();
  expect((await writing).data).toEqual({ k: 'v' });
});

test('a server that is down from the start is named, without the patience of an outage', async ({ cluster }) => {
  const { proxy, client, warnings } = await clientBehind(cluster, undefined, { firstContactMs: 200 });
  proxy.goAway();

  const error = await failureOf(client.discover());

  expect(error.code).toBe('unavailable');
  expect(error.message).toBe(`cannot reach the cluster at ${proxy.server}: the connection was refused`);
  expect(warnings).toEqual([]);
});

test('a first request that is held and then dropped is sent once more', async ({ cluster }) => {
  const outcomeOf = async (drops) => {
    const dropLate = (request) => drops-- > 0 && sleep(150).then(() => request.reset());
    const { client } = await clientBehind(cluster, dropLate, { firstContactMs: 100 });
    return applyTo(client).then(
      () => 'done',
      ({ code }) => code,
    );
  };

  expect(await Promise.all([1, 2].map(outcomeOf))).toEqual(['done', 'unavailable']);
});

test('a server that accepts a connection and says nothing is given up on', async ({ cluster }) => {
  const server = `https://127.0.0.1:${await serve(createServer())}`;
  const kubeconfig = alteredKubeconfig(cluster.kubeconfig, { cluster: { server } });

  const error = await failureOf(
    applyTo(cluster.clientFor(kubeconfig, { timing: { connectMs: 200, firstContactMs: 100 } })),
  );

  expect(error.message).toContain('no answer in');
});

test.for(['h2', 'http/1.1'])('a server that goes away is waited for aloud, over %s', async (protocol, { cluster }) => {
  const { proxy, client, warnings } = await clientBehind(cluster, undefined, {
    protocol,
    firstContactMs: 0,
    remindMs: 100,
  });
  await applyTo(client);
  proxy.goAway();

  const pending = applyTo(client, 'b');
  // On a busy machine there are also warnings of slow answers.
  const reminders = () => warnings.filter((text) => text.startsWith('cannot reach'));
  await until(() => reminders().length >= 2);
  await proxy.comeBack();

  expect((await pending).metadata.name).toBe('b');
  expect(reminders()[1]).toMatch(/^cannot reach the cluster at .*refused; trying again for up to 2m/);
});

test('an outage that lasts ends in an error', async ({ cluster }) => {
  const { proxy, client } = await clientBehind(cluster, undefined, { outageMs: 300 });
  await applyTo(client);
  proxy.goAway();

  expect((await failureOf(applyTo(client))).code).toBe('unavailable');
});

test('a connection that falls silent is replaced long before its requests time out', async ({ cluster }) => {
  const relay = await startRelay(cluster);
  const client = cluster.clientFor(relay.kubeconfig, { timing: { deadConnectionMs: 900, requestMs: 0 } });
  await applyTo(client);
  relay.silence();

  expect((await applyTo(client, 'b')).metadata.name).toBe('b');
});

test('a slow answer is mentioned while it is waited for', async ({ cluster }) => {
  const { client, warnings } = await clientBehind(cluster, () => until(() => warnings.length > 0), { remindMs: 50 });

  await applyTo(client);

  expect(warnings[0]).toMatch(/^waiting \d+s for https:.* to answer PATCH \/api\/v1\/namespaces\/.*\/configmaps\/a$/);
});

test('Retry-After holds back every request of the client', async ({ cluster }) => {
  const arrivals = [];
  const proxy = await cluster.proxy((request) => {
    if (arrivals.push(Date.now()) === 1) request.respond(429, {}, { 'retry-after': '1' });
  });
  const statuses = [];
  const client = cluster.clientFor(proxy.kubeconfig, { onRequest: ({ status }) => statuses.push(status) });

  const refused = applyTo(client);
  await until(() => statuses.includes(429));
  await Promise.all([refused, applyTo(client, 'b'), applyTo(client, 'c')]);

  expect(arrivals).toHaveLength(4);
  expect(arrivals[1] - arrivals[0]).toBeGreaterThanOrEqual(1000);
});

test('a burst of 429s narrows the number of requests under way', async ({ cluster }) => {
  const burst = 40;
  const { proxy, client } = await clientBehind(cluster, async (request) => {
    const isRetry = proxy.requests.length > burst;
    await until(() => proxy.requests.length >= burst);
    if (isRetry) request.hold();
    else request.respond(429, {}, { 'retry-after': '1' });
  });

  for (let i = 0; i < burst; i++) applyTo(client, `c${i}`).catch(() => {});
  await until(() => proxy.requests.length >= burst * 1.5);
  await cluster.client.text('/livez');

  expect(proxy.requests.length - burst).toBeLessThan(burst * 0.75);
});

test.for(['h2', 'http/1.1'])(
  'an abort ends a request under way and one that pauses, over %s',
  async (protocol, { cluster }) => {
    const handler = (request) =>
      request.path.endsWith('held') ? request.hold() : request.respond(503, {}, { 'retry-after': '60' });
    const { proxy, client } = await clientBehind(cluster, handler, { protocol });
    const controller = new AbortController();
    const failures = ['held', 'paused'].map((name) => failureOf(applyTo(client, name, { signal: controller.signal })));
    await until(() => proxy.requests.length >= 2);

    controller.abort(new Error('enough'));

    for (const error of await Promise.all(failures)) expect(error).toBe(controller.signal.reason);
  },
);

test('closing the client ends its requests', async ({ cluster }) => {
  const { proxy, client } = await clientBehind(cluster, (request) => request.hold());
  const failure = failureOf(applyTo(client));
  await until(() => proxy.requests.length === 1);

  client.close();

  expect((await failure).code).toBe('canceled');
});

test.for([
  [undefined, 0],
  ['2', 2000],
  ['86400', 60_000],
  ['Thu, 01 Jan 2099 00:00:00 GMT', 60_000],
  ['Thu, 01 Jan 2015 00:00:00 GMT', 0],
  ['soon', 0],
])('Retry-After: %s is %d ms', ([header, ms]) => {
  expect(retryAfterMs(header)).toBe(ms);
});
