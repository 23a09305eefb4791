import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, afterEach, beforeAll, expect, vi } from 'vitest';
import { cloudLogin, cloudOf, fetchSource, listRegistryChartVersions } from '../../src/sources/index.ts';
import { addDeployer, app, settled } from '../controller/support.ts';
import { configMap } from '../deploy/support.ts';
import { test, untilCondition } from '../support/controller.ts';
import { failure } from '../support/failure.ts';
import { folderOf } from '../support/files.ts';
import { standInFor, withoutNameServer } from '../support/networks.ts';
import { repositoryOf, startRegistry } from '../support/registry.ts';
import { basic, respond, startWebServer } from '../support/servers.ts';
import { fetchedFiles, tenant, tgz, withLogin } from './support.ts';

const files = { 'app.yml': JSON.stringify(configMap('pulled')) };
let registry: Awaited<ReturnType<typeof startRegistry>>;

beforeAll(async () => {
  registry = await startRegistry();
  await repositoryOf(registry, 'shop').pushImage([await tgz(files)], { tag: '1.0.0' });
});
afterAll(() => registry.stop());
afterEach(() => vi.unstubAllEnvs());

function stubEnv(env) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
}

/** Without the guard, no name is looked up. */
const granted = (network, options = {}) =>
  tenant({
    tenantGuard: false,
    network,
    cloudIdentity: { isGranted: true, login: cloudLogin, network, wayOn: 'check the identity' },
    ...options,
  });
const image = (host, fields = {}) => ({ kind: 'image', image: `${host}/shop:1.0.0`, ...fields });

const demands = (authorization) => (request, response) =>
  request.headers.authorization !== authorization &&
  respond(response, 401, '', { 'www-authenticate': 'Basic realm="a"' });

test.for([
  ['123456789012.dkr.ecr.eu-west-1.amazonaws.com', 'ECR'],
  ['123456789012.dkr.ecr-fips.us-gov-west-1.amazonaws.com', 'ECR'],
  ['123456789012.dkr.ecr.cn-north-1.amazonaws.com.cn', 'ECR'],
  ['123456789012.dkr-ecr.us-east-1.on.aws', 'ECR'],
  ['europe-west1-docker.pkg.dev', 'GAR'],
  ['gcr.io', 'GAR'],
  ['eu.gcr.io', 'GAR'],
  ['shop.azurecr.io', 'ACR'],
  ['123456789012.dkr.ecr.s3.amazonaws.com', undefined],
  ['123456789012.dkr.ecr.s3-us-west-2.amazonaws.com', undefined],
  ['notgcr.io', undefined],
  ['gcr.io.example.com', undefined],
  ['shop.azurecr.io.example.com', undefined],
  ['shop.azurecr.io:8443', undefined],
])('the cloud of %s is %s', ([host, name]) => {
  expect(cloudOf(host)?.name).toBe(name);
});

const ecrHost = (account) => `${account.repeat(12)}.dkr.ecr.eu-west-1.amazonaws.com`;

/** STS, ECR's API, and a registry that takes the password which that gives. */
function standInForAws(host) {
  const [sts, api] = ['sts.eu-west-1.amazonaws.com', 'api.ecr.eu-west-1.amazonaws.com'];
  const keys = '<AccessKeyId>AKIDPOD</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>';
  const name = 'AssumeRoleWithWebIdentity';
  const role = `<Credentials>${keys}<Expiration>${new Date(Date.now() + 3_600_000).toISOString()}</Expiration></Credentials>`;
  const serve = (request, response) => {
    const { host, authorization, 'x-amz-target': target } = request.headers;
    if (host === sts)
      return respond(response, 200, `<${name}Response><${name}Result>${role}</${name}Result></${name}Response>`);
    if (host !== api) return demands(basic('AWS', 'ecr-password'))(request, response);
    if (!/AKIDPOD\/\d+\/eu-west-1\/ecr\//.test(authorization) || !target.endsWith('.GetAuthorizationToken'))
      return respond(response, 403);
    const token = { authorizationToken: btoa('AWS:ecr-password'), expiresAt: Date.now() / 1000 + 43_200 };
    return respond(response, 200, { authorizationData: [token] });
  };
  return standInFor([sts, api, host], serve, registry.url);
}

function awsPodEnv() {
  const folder = folderOf({ token: 'assertion', empty: '' });
  return {
    ...{ AWS_EC2_METADATA_DISABLED: 'true', AWS_ACCESS_KEY_ID: undefined, AWS_PROFILE: undefined },
    ...{ AWS_REGION: undefined, AWS_ENDPOINT_URL: undefined },
    ...{ AWS_CONTAINER_CREDENTIALS_RELATIVE_URI: undefined, AWS_CONTAINER_CREDENTIALS_FULL_URI: undefined },
    ...{ AWS_CONFIG_FILE: join(folder, 'empty'), AWS_SHARED_CREDENTIALS_FILE: join(folder, 'empty') },
    ...{ AWS_WEB_IDENTITY_TOKEN_FILE: join(folder, 'token'), AWS_ROLE_ARN: 'arn:aws:iam::1:role/strake' },
  };
}

test("ECR: the pod's role gets one password, which serves neither a stranger nor a source with a login", async () => {
  const host = ecrHost('1');
  await using aws = await standInForAws(host);
  stubEnv(awsPodEnv());
  const context = granted(aws.network);

  expect(await fetchedFiles(image(host), context)).toEqual(files);
  expect(await fetchedFiles(image(host), granted(aws.network))).toEqual(files);

  expect(aws.web.take().filter((request) => request.startsWith('POST'))).toHaveLength(2);
  expect(context.mask.text('ecr-password')).not.toContain('ecr-password');
  const stranger = tenant({ tenantGuard: false, network: aws.network, cache: context.cache });
  const withOwn = granted(aws.network, { secrets: { own: { username: 'ann', password: 'wrong' } } });
  expect((await failure(fetchSource(image(host), stranger))).code).toBe('unauthorized');
  expect((await failure(fetchSource(image(host, { secretName: 'own' }), withOwn))).code).toBe('unauthorized');
});

test("a source's own TLS settings do not apply to the cloud's login", async () => {
  const host = ecrHost('2');
  await using aws = await standInForAws('another.test');
  stubEnv(awsPodEnv());

  expect((await failure(fetchSource(image(host, { skipTlsVerify: true }), granted(aws.network)))).code).toBe(
    'unverified',
  );
  expect(aws.web.take()).toEqual(['POST /', 'POST /']);
});

test("a challenge that one source took on its own trust does not say where another's login goes", async () => {
  const [host, elsewhere] = ['shared.test', 'elsewhere.test'];
  const challenge = { 'www-authenticate': `Bearer realm="https://${elsewhere}/token"` };
  const sendsElsewhere = (request, response) =>
    request.headers.host === elsewhere
      ? respond(response, 200, { token: 'any' })
      : !request.headers.authorization && respond(response, 401, '', challenge);
  await using impostor = await standInFor([host, elsewhere], sendsElsewhere, registry.url);
  await using real = await standInFor([host, elsewhere], demands(basic('ann', 'pw')), registry.url);
  const careless = tenant({ tenantGuard: false, network: impostor.network });
  await fetchSource(image(host, { skipTlsVerify: true }), careless);

  const careful = withLogin({ username: 'ann', password: 'pw' }, { tenantGuard: false, network: real.network });

  expect(await fetchedFiles(image(host, { secretName: 'login' }), careful)).toEqual(files);
  expect(real.web.take().filter((request) => request.includes('/token'))).toEqual([]);
});

test('a cloud that gives no login leaves a public image pullable', async () => {
  const host = ecrHost('3');
  const refuse = ({ method }, response) => method === 'POST' && respond(response, 400, { message: 'not authorized' });
  await using aws = await standInFor([host, 'api.ecr.eu-west-1.amazonaws.com'], refuse, registry.url);
  stubEnv({ ...awsPodEnv(), AWS_ACCESS_KEY_ID: 'a', AWS_SECRET_ACCESS_KEY: 'b' });
  const context = granted(aws.network);

  expect(await fetchedFiles(image(host), context)).toEqual(files);
  expect(context.warnings()).toEqual([expect.stringMatching(/gave no login for .* not authorized/)]);
});

test("GAR: a token from a stand-in for Google's metadata server is the password", async () => {
  const host = 'europe-docker.pkg.dev';
  await using metadata = await startWebServer((_, response) =>
    respond(response, 200, { access_token: 'ya29', expires_in: 3600 }, { 'metadata-flavor': 'Google' }),
  );
  await using gar = await standInFor([host], demands(basic('oauth2accesstoken', 'ya29')), registry.url);
  stubEnv({
    ...{
      GCE_METADATA_HOST: metadata.host,
      GCE_METADATA_IP: metadata.host,
      METADATA_SERVER_DETECTION: 'assume-present',
    },
    ...{ GOOGLE_APPLICATION_CREDENTIALS: undefined, HOME: folderOf(), NO_PROXY: '127.0.0.1' },
  });

  expect(await fetchedFiles(image(host), granted(gar.network))).toEqual(files);
});

/** Entra ID, and a registry whose tokens hold the scopes that were asked for. Tags have a scope of their own. */
function standInForAzure(host) {
  const entra = 'entra.test';
  const serve = async (request, response) => {
    const { url, method, headers } = request;
    const form = new URLSearchParams(method === 'POST' ? await text(request) : url.split('?')[1]);
    if (headers.host === entra) {
      const at = (path) => `https://${entra}/tenant/${path}`;
      const endpoints = {
        issuer: at(''),
        token_endpoint: at('token'),
        authorization_endpoint: at('a'),
        jwks_uri: at('k'),
      };
      if (method === 'GET') return respond(response, 200, endpoints);
      const isPod = form.get('client_assertion') === 'assertion';
      return respond(
        response,
        isPod ? 200 : 401,
        isPod ? { access_token: 'entra', token_type: 'Bearer', expires_in: 3600 } : {},
      );
    }
    if (url === '/oauth2/exchange')
      return form.get('access_token') === 'entra'
        ? respond(response, 200, { refresh_token: 'refresh' })
        : respond(response, 401);
    if (url.startsWith('/oauth2/token')) {
      const isKnown = form.get('refresh_token') === 'refresh' || headers.authorization === basic('ann', 'pw');
      return isKnown
        ? respond(response, 200, { access_token: form.getAll('scope').join(' ') })
        : respond(response, 401);
    }
    const scope = `repository:shop:${url.includes('/tags/') ? 'metadata_read' : 'pull'}`;
    const challenge = `Bearer realm="https://${host}/oauth2/token",service="${host}",scope="${scope}"`;
    return !headers.authorization?.includes(scope) && respond(response, 401, '', { 'www-authenticate': challenge });
  };
  return standInFor([entra, host], serve, registry.url);
}

test("tags are listed under the scope of the registry's challenge, which is remembered", async () => {
  const host = 'tags.azurecr.io';
  await using acr = await standInForAzure(host);
  const context = withLogin({ username: 'ann', password: 'pw' }, { tenantGuard: false, network: acr.network });
  const list = () => listRegistryChartVersions({ url: `oci://${host}/shop`, secretName: 'login' }, context);

  expect(await fetchedFiles(image(host, { secretName: 'login' }), context)).toEqual(files);
  expect(await list()).toEqual(['1.0.0']);
  acr.web.take();
  await list();

  expect(acr.web.take()).toHaveLength(1);
});

test.for(['workload', 'managed'])('ACR: a %s identity is traded for a refresh token', async (kind) => {
  const host = `${kind}.azurecr.io`;
  await using acr = await standInForAzure(host);
  const token = { access_token: 'entra', expires_on: String(Math.round(Date.now() / 1000) + 3600), resource: 'acr' };
  await using metadata = await startWebServer((_, response) => respond(response, 200, token));
  stubEnv({
    ...{ AZURE_POD_IDENTITY_AUTHORITY_HOST: metadata.url, AZURE_AUTHORITY_HOST: 'https://entra.test/' },
    ...{ IDENTITY_ENDPOINT: undefined, MSI_ENDPOINT: undefined },
    ...{ AZURE_CLIENT_ID: 'app', AZURE_TENANT_ID: 'tenant', AZURE_CLIENT_SECRET: undefined },
    AZURE_FEDERATED_TOKEN_FILE: kind === 'workload' ? join(folderOf({ token: 'assertion\n' }), 'token') : undefined,
  });
  const source = { kind: 'image', image: `${host}/shop`, tagSelection: { constraints: '>=1.0.0' } };

  expect(await fetchedFiles(source, granted(acr.network))).toEqual(files);
  expect(metadata.requests).toHaveLength(kind === 'managed' ? 1 : 0);
});

test("an App pulls with the controller's identity once the manager has granted its namespace that", async ({ own }) => {
  const { cluster } = own;
  const host = ecrHost('4');
  await using aws = await standInForAws(host);
  await cluster.create(configMap('kapp-controller-config', aws.network));
  await addDeployer(cluster);
  await own.start({ env: { ...awsPodEnv(), ...withoutNameServer() } });

  const refused = await settled(
    cluster,
    app('shop', [], { fetch: [{ image: { url: `${host}/shop:1.0.0` } }] }),
    'ReconcileFailed',
  );
  expect(refused.status.usefulErrorMessage).toContain(`list ${cluster.namespace} under cloudIdentityNamespaces`);
  expect(aws.web.take().filter((request) => request.startsWith('POST'))).toEqual([]);
  await cluster.create(configMap('strake-config', { cloudIdentityNamespaces: `other, ${cluster.namespace}` }));

  await untilCondition(cluster, 'App', 'shop', 'ReconcileSucceeded');
  expect(await cluster.get('ConfigMap', 'pulled')).toBeDefined();
});
