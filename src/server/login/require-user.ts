import type { MiddlewareHandler } from 'hono';
import { StrakeError } from '../../base/index.ts';
import type { Clients } from '../clusters/clients.ts';
import { type Cluster, type Directory, faultOf } from '../clusters/directory.ts';
import type { Settings, UserEnv } from '../context.ts';
import { expiryOf, isSignedIn, tokenFor } from './session.ts';
import type { Sessions } from './sessions.ts';

interface Gate {
  sessions: Sessions;
  directory: Directory;
  clients: Clients;
  settings: Settings;
}

/** Lets a signed-in user through, with the means to reach each cluster as that user. */
export function requireUser({ sessions, directory, clients, settings }: Gate): MiddlewareHandler<UserEnv> {
  return (c, next) => {
    const session = sessions.of(c);
    const { clusters } = directory;
    if (!session || !clusters.some((cluster) => isSignedIn(session, cluster))) {
      throw new StrakeError('you are not signed in', { code: 'unauthorized' });
    }
    const tokens = clusters.flatMap((cluster) => tokenFor(session, cluster) ?? []);
    const signal = sessions.signalFor(c.env, session, Math.min(session.expiresAt, ...tokens.map(expiryOf)));
    const connect = (cluster: Cluster) => {
      if (isSignedIn(session, cluster)) return clients.borrow(cluster, tokenFor(session, cluster), signal);
      throw faultOf(cluster) ?? new StrakeError(`you are not signed in to ${cluster.name}`, { code: 'unauthorized' });
    };
    c.set('settings', settings);
    c.set('signal', signal);
    c.set(
      'clusters',
      clusters.map((cluster) => ({ name: cluster.name, connect: () => connect(cluster) })),
    );
    return next();
  };
}
