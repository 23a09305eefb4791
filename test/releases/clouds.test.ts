import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterEach, expect, test, vi } from 'vitest';
import { cloudTokens } from '../../src/controller/releases/configs/cloud-tokens.ts';
import { parseKubeconfig } from '../../src/kube/index.ts';
import { createAuthority } from '../../src/sandbox/index.ts';
import { failure } from '../support/failure.ts';
import { folderOf } from '../support/files.ts';
import { respond, startWebServer } from '../support/servers.ts';

afterEach(() => vi.unstubAllEnvs());

function requestFor(secret, { cluster = 'target', args = [], forTenant = false } = {}) {
  const server = 'https://127.0.0.1:1';
  const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: 'kubelogin', args, interactiveMode: 'Never' };
  const config = {
    'current-context': 'it',
    contexts: [{ name: 'it', context: { cluster, user: 'it' } }],
    clusters: [{ name: cluster, cluster: { server } }],
    users: [{ name: 'it', user: { exec } }],
  };
  const kubeconfig = parseKubeconfig(JSON.stringify(config), 'kubeconfig');
  return { kubeconfig, server: new URL(server), secret: secret && JSON.stringify(secret), forTenant };
}

test("AWS: trades the pod's token at a stand-in for STS, and signs for the cluster's name", async () => {
  const keys = '<AccessKeyId>AKIDTEST</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>';
  const credentials = `<Credentials>${keys}<Expiration>${new Date(Date.now() + 3_600_000).toISOString()}</Expiration></Credentials>`;
  const name = 'AssumeRoleWithWebIdentity';
  await using sts = await startWebServer((_, response) =>
    respond(response, 200, `<${name}Response><${name}Result>${credentials}</${name}Result></${name}Response>`),
  );
  const folder = folderOf({ token: 'assertion', empty: '' });
  const env = {
    ...{ AWS_EC2_METADATA_DISABLED: 'true', AWS_ENDPOINT_URL: sts.url, AWS_ENDPOINT_URL_STS: sts.url },
    ...{ AWS_ACCESS_KEY_ID: undefined, AWS_PROFILE: undefined },
    ...{ AWS_CONTAINER_CREDENTIALS_RELATIVE_URI: undefined, AWS_CONTAINER_CREDENTIALS_FULL_URI: undefined },
    ...{ AWS_CONFIG_FILE: join(folder, 'empty'), AWS_SHARED_CREDENTIALS_FILE: join(folder, 'empty') },
    ...{ AWS_WEB_IDENTITY_TOKEN_FILE: join(folder, 'token'), AWS_ROLE_ARN: 'arn:aws:iam::1:role/strake' },
  };
  for (const [variable, value] of Object.entries(env)) vi.stubEnv(variable, value);
  const tokens = await cloudTokens(
    'AWSWebIdentityCredentials',
    requestFor(undefined, { cluster: 'arn:aws:eks:eu-west-1:1:cluster/shop' }),
  );

  const [prefix, encoded] = (await tokens({})).split('.');
  const { host, searchParams } = new URL(Buffer.from(encoded, 'base64url').toString());
  expect([prefix, host]).toEqual(['k8s-aws-v1', 'sts.eu-west-1.amazonaws.com']);
  expect(Object.fromEntries(searchParams)).toMatchObject({
    Action: 'GetCallerIdentity',
    'X-Amz-SignedHeaders': 'host;x-k8s-aws-id',
    'X-Amz-Credential': expect.stringMatching(/^AKIDTEST\//),
  });
  expect(sts.take()).toEqual(['POST /']);
});

test.for([
  ['AzureServicePrincipalCredentials', { client_secret: 'hunter2' }],
  ['AzureWorkloadIdentityCredentials', { client_assertion: 'assertion' }],
])('%s: signs in at a stand-in for Entra ID, and again only when refused', async ([type, proof]) => {
  const authority = createAuthority('test');
  const grants = [];
  const serve = async (request, response) => {
    const base = `${entra.url}/tenant`;
    const endpoints = {
      issuer: base,
      token_endpoint: `${base}/token`,
      authorization_endpoint: `${base}/authorize`,
      jwks_uri: `${base}/keys`,
    };
    if (request.method === 'GET') return respond(response, 200, endpoints);
    grants.push(Object.fromEntries(new URLSearchParams(await text(request))));
    return respond(response, 200, { token_type: 'Bearer', access_token: `token-${grants.length}`, expires_in: 3600 });
  };
  await using entra = await startWebServer(serve, { tls: authority.issue({ name: 'entra', hosts: ['127.0.0.1'] }) });
  const federatedTokenFile = join(folderOf({ token: 'assertion' }), 'token');
  const identity = {
    clientId: 'app',
    tenantId: 'tenant',
    clientSecret: 'hunter2',
    federatedTokenFile,
    authorityHost: entra.url,
  };
  const tokens = await cloudTokens(type, {
    ...requestFor(identity, { args: ['get-token', '--server-id', 'aks'] }),
    network: { caCerts: authority.cert },
  });

  expect([await tokens({}), await tokens({}), await tokens({ refused: 'token-1' })]).toEqual([
    'token-1',
    'token-1',
    'token-2',
  ]);
  expect(grants[0]).toMatchObject({ client_id: 'app', scope: 'aks/.default', ...proof });
});

test.for([
  ['GoogleApplicationCredentials', { type: 'external_account' }],
  ['AzureWorkloadIdentityCredentials', {}],
  ['AzureServicePrincipalCredentials', { authorityHost: 'https://127.0.0.1:1' }],
])("a tenant's %s may name no file and no server", async ([type, identity]) => {
  expect(await failure(cloudTokens(type, requestFor(identity, { forTenant: true })))).toMatchObject({
    code: 'forbidden',
  });
});
