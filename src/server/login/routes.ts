import { type Context, Hono } from 'hono';
import { StrakeError, strakeVersion, stringAt } from '../../base/index.ts';
import { hasStatus } from '../../kube/index.ts';
import { clientFor } from '../clusters/clients.ts';
import { type Cluster, clusterNamed, type Directory, faultOf } from '../clusters/directory.ts';
import { whoAmI } from '../clusters/facts.ts';
import type { Settings } from '../context.ts';
import { readBody } from '../http/body.ts';
import { problemOf } from '../http/problem.ts';
import type { AuthMode, Problem, SessionInfo } from '../wire.ts';
import type { OidcLogin } from './oidc.ts';
import {
  expiryOf,
  identityOf,
  isSignedIn,
  namespaceOf,
  newSession,
  type Session,
  stampOf,
  tokenFor,
} from './session.ts';
import type { Sessions } from './sessions.ts';

interface Login {
  auth: AuthMode;
  sessions: Sessions;
  directory: Directory;
  settings: Settings;
  oidc?: OidcLogin;
}

/** What is under `/auth` in every mode. */
export function loginRoutes({ auth, sessions, directory, settings, oidc }: Login): Hono {
  function describe(c: Context, session: Session | undefined, unrenewed?: Problem) {
    // On a laptop, the names of the contexts are nobody else's business.
    const visible = auth === 'local' && !session ? [] : directory.clusters;
    const clusters = visible.map((cluster) => {
      const fault = faultOf(cluster);
      return {
        name: cluster.name,
        login: cluster.login,
        fault: fault && problemOf(fault),
        signedIn: isSignedIn(session, cluster) || (cluster.login === 'oidc' && unrenewed !== undefined),
        identity: session && identityOf(session, cluster),
        namespace: cluster.namespace ?? namespaceOf((session && tokenFor(session, cluster)) ?? ''),
      };
    });
    const { carvel, helm } = settings;
    const signedIn = clusters.some((cluster) => cluster.signedIn);
    return c.json<SessionInfo>({
      auth,
      signedIn,
      // It is for the page that the login has led to, and not for another tab that happens to ask first.
      refusal: c.req.query('again') === undefined ? sessions.takeRefusal(c) : undefined,
      unrenewed,
      stamp: stampOf(session),
      clusters,
      carvel,
      helm,
      version: strakeVersion,
    });
  }

  return new Hono()
    .get('/session', async (c) => {
      // Only here, where a browser asks one request at a time: replicas cannot then race for one refresh token.
      const session = sessions.of(c);
      if (!session || !oidc) return describe(c, session);
      return oidc.renew(c, session).then(
        (renewed) => describe(c, renewed),
        // The clusters that take a pasted token do not need the provider.
        (error) => describe(c, session, problemOf(error)),
      );
    })
    .post('/token', async (c) => {
      const body = await readBody(c);
      const clusters = auth === 'local' ? [] : directory.clusters;
      const cluster = clusterNamed(clusters, stringAt(body, 'cluster') ?? clusters[0]?.name);
      const token = (stringAt(body, 'token') ?? '').trim().replace(/^Bearer\s+/i, '');
      const user = await checkToken(cluster, token, c.req.raw.signal);

      const { name, server } = cluster;
      const session = sessions.of(c) ?? newSession();
      const kept = session.tokens.filter((entry) => entry.cluster !== name && expiryOf(entry.token) > Date.now());
      session.tokens = [...kept, { cluster: name, server, token, user }];
      sessions.save(c, session);
      return describe(c, session);
    })
    .post('/forget', async (c) => {
      const name = stringAt(await readBody(c), 'cluster');
      const session = sessions.of(c);
      if (session) {
        session.tokens = session.tokens.filter((entry) => entry.cluster !== name);
        sessions.save(c, session);
        sessions.interruptReads(session);
      }
      return describe(c, session);
    })
    .post('/logout', async (c) => {
      const session = sessions.of(c);
      if (session) {
        sessions.end(c, session);
        await oidc?.revoke(session);
      }
      return describe(c, undefined);
    });
}

/** Gives the token's user, if the cluster says. */
async function checkToken(cluster: Cluster, token: string, signal: AbortSignal): Promise<string | undefined> {
  if (cluster.login !== 'token') throw new StrakeError(`${cluster.name} takes no pasted token`, { code: 'usage' });
  const client = clientFor(cluster, token);
  try {
    return await whoAmI(client, signal);
  } catch (error) {
    if (!hasStatus(error, 401)) throw error;
    throw new StrakeError(`${cluster.name} does not accept this token`, {
      code: 'unauthorized',
      waysOn: ['check that it is whole, is for this cluster and has not expired'],
    });
  } finally {
    client.close();
  }
}
