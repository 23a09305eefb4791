import { abortable, StrakeError, stringAt } from '../../base/index.ts';
import { builtin, type KubeClient, type TokenProvider } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';

const lifeSeconds = 3600;

/** Asks for a service account's tokens as they are needed, once for all who wait, and renews them at half their life. */
export function tokensOf(client: KubeClient, { metadata: { namespace, name } }: LiveObject): TokenProvider {
  let current: { token: string; renewAt: number } | undefined;
  let renewal: Promise<string> | undefined;

  async function renew(): Promise<string> {
    const spec = { expirationSeconds: lifeSeconds };
    const request = {
      apiVersion: 'authentication.k8s.io/v1',
      kind: 'TokenRequest',
      metadata: { namespace, name },
      spec,
    };
    const reply = await client.create(builtin.serviceAccount, request, { subresource: 'token' }).catch((error) => {
      if (!(error instanceof StrakeError) || error.code === 'unavailable') throw error;
      // Passed on as it is, a 403 or 404 would seem to be about the object that the caller wants to read.
      const message = `no token is to be had for the service account ${namespace}/${name}: ${error.message}`;
      throw new StrakeError(message, { code: 'unauthorized', cause: error });
    });
    const lifeMs = Date.parse(stringAt(reply, 'status', 'expirationTimestamp') ?? '') - client.serverTime();
    current = { token: stringAt(reply, 'status', 'token') ?? '', renewAt: Date.now() + lifeMs / 2 };
    return current.token;
  }

  return ({ refused, signal }) => {
    if (current && current.token !== refused && Date.now() < current.renewAt) return current.token;
    renewal ??= renew().finally(() => {
      renewal = undefined;
    });
    return abortable(renewal, signal);
  };
}
