import { Agent } from 'undici';
import { expect } from 'vitest';
import { test as base } from '../support/cluster.ts';
import { Visitor } from '../support/dashboard.ts';
import { startIdentityProvider } from '../support/identity-provider.ts';
import { entryFor, installDashboard, listClusters } from './shared-dashboard.ts';

// That an API server accepts these tokens is shown by the journey.
const test = base.extend({
  site: async ({ cluster }, use) => {
    const provider = await startIdentityProvider();
    const { start } = await installDashboard(cluster);
    const [shared, apart] = await Promise.all([cluster.proxy(), cluster.proxy()]);
    await listClusters(cluster, [
      entryFor('shared', shared.kubeconfig),
      entryFor('apart', apart.kubeconfig, { login: 'token' }),
    ]);
    const { url } = await start([...provider.dashboardFlags, '--base-path', '/strake'], { env: provider.dashboardEnv });
    provider.serve(url);
    const dispatcher = new Agent({ connect: { ca: provider.ca } });

    /** Goes to the provider and signs in there. Gives the address to which it sends the browser back. */
    async function goOut(visitor: Visitor, user: string, next = '/') {
      return signInThere(await visitor.fetch(`/auth/oidc?${new URLSearchParams({ next })}`), user);
    }
    /** Gives the dashboard's last reply. This provider renews a login only after consent, which may take a second trip. */
    async function signIn(visitor: Visitor, user: string, next = '/') {
      const back = await visitor.fetch(await goOut(visitor, user, next));
      return back.headers.get('location').startsWith(provider.issuer)
        ? visitor.fetch(await signInThere(back, user))
        : back;
    }
    async function signInThere(sentOut: Response, user: string) {
      const there = new Visitor(provider.issuer);
      const follow = async (reply: Response, options = {}) =>
        there.fetch(new URL(reply.headers.get('location'), reply.url).href, { dispatcher, ...options });
      const question = await follow(sentOut);
      return (await follow(await follow(question, { form: { user } }))).headers.get('location');
    }
    await use({ url, provider, shared, apart, goOut, signIn });
    await Promise.all([dispatcher.destroy(), provider.stop()]);
  },
});

test('a login returns to its page, and its token goes to the clusters that share the issuer', async ({ site }) => {
  const user = new Visitor(site.url);

  const back = await site.signIn(user, 'ada', '/c/shared/ns/shop/catalog?q=a');

  expect(back.headers.get('location')).toBe('/strake/c/shared/ns/shop/catalog?q=a');
  expect(await (await user.stream('/api/clusters')).done).toBe('end');
  const [, claims] = site.shared.requests[0].headers.authorization.split('.');
  expect(JSON.parse(Buffer.from(claims, 'base64url').toString())).toMatchObject({ sub: 'ada', aud: 'strake' });
  expect(site.apart.requests).toEqual([]);

  for (const next of ['//elsewhere.example', '/\\elsewhere.example', 'https://elsewhere.example']) {
    expect((await site.signIn(user, 'ada', next)).headers.get('location')).toBe('/strake/');
  }
});

test("a way back that is another browser's, or that says no, signs nobody in", async ({ site }) => {
  const [owner, idle, midway, refused] = Array.from({ length: 4 }, () => new Visitor(site.url));
  const wayBack = await site.goOut(owner, 'ada');
  await site.goOut(midway, 'ben');

  await Promise.all([idle.fetch(wayBack), midway.fetch(wayBack), refused.fetch(await site.goOut(refused, ''))]);

  for (const [visitor, reason] of [
    [idle, 'began elsewhere'],
    [midway, 'began elsewhere'],
    [refused, 'access_denied'],
  ]) {
    expect(await visitor.ok('/auth/session')).toMatchObject({
      signedIn: false,
      refusal: { message: expect.stringContaining(reason) },
    });
  }
  expect(site.provider.events).toEqual([]);
});

test('a login is refreshed once for all who ask, outlasts an outage, and is revoked on signing out', async ({
  site,
}) => {
  const { settings, events } = site.provider;
  const user = new Visitor(site.url);
  settings.idTokenSeconds = 55;
  await site.signIn(user, 'ada');

  settings.down = true;
  expect(await user.ok('/auth/session')).toMatchObject({ signedIn: true });
  Object.assign(settings, { down: false, idTokenSeconds: 3600 });
  await Promise.all([1, 2, 3].map(() => user.ok('/auth/session')));
  expect(await user.ok('/auth/session')).toMatchObject({ signedIn: true });
  expect(events).toEqual(['authorization_code', 'authorization_code', 'refresh_token']);

  await user.ok('/auth/logout', { body: {} });
  expect(events.at(-1)).toBe('revoked');
});
