import { GoogleAuth } from 'google-auth-library';
import type { ExpiringLogin, SourceContext } from '../../context.ts';
import { fetchTransport } from '../../net/library-transports.ts';

/** Google's registries take an access token of the application's default credentials as a password. */
export async function garLogin(_registry: string, { network }: SourceContext): Promise<ExpiringLogin> {
  const auth = new GoogleAuth({
    scopes: ['https://www.googleapis.com/auth/cloud-platform'],
    // Without a project, the library runs gcloud and asks the metadata server for one. A token needs none.
    projectId: '-',
    clientOptions: { transporterOptions: { fetchImplementation: fetchTransport(network) } },
  });
  const client = await auth.getClient();
  const { token } = await client.getAccessToken();
  const login = { username: 'oauth2accesstoken', password: token ?? '' };
  return { login, expiresAt: client.credentials.expiry_date ?? 0 };
}
