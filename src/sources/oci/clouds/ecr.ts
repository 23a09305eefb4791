import aws4 from 'aws4';
import { numberAt, parseJson, StrakeError, stringAt } from '../../../base/index.ts';
import type { ExpiringLogin, SourceContext } from '../../context.ts';
import { type Headers, readBody, send } from '../../net/http.ts';
import { awsTransport } from '../../net/library-transports.ts';

/** Asks the ECR API of the registry's region for a password, with keys from AWS's default chain. */
export async function ecrLogin(registry: string, context: SourceContext): Promise<ExpiringLogin> {
  const [, fips, region = ''] = /ecr(-fips)?\.([^.]+)/.exec(registry) ?? [];
  const { defaultProvider } = (await import('@aws-sdk/credential-provider-node')).default;
  const keys = await defaultProvider({ clientConfig: { region, requestHandler: awsTransport(context.network) } })();

  const usual = `https://${fips ? 'ecr-fips' : 'api.ecr'}.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}`;
  const url = new URL(process.env.AWS_ENDPOINT_URL_ECR || process.env.AWS_ENDPOINT_URL || usual);
  const call = { method: 'POST', host: url.host, path: url.pathname, service: 'ecr', region, body: '{}' };
  const headers = {
    'content-type': 'application/x-amz-json-1.1',
    'x-amz-target': 'AmazonEC2ContainerRegistry_V20150921.GetAuthorizationToken',
  };
  const { Host: _, ...signed } = aws4.sign({ ...call, headers }, keys).headers ?? {};
  const request = { url, method: call.method, credentials: signed as Headers, body: Buffer.from(call.body) };
  const reply = await send(request, context);
  const answer = parseJson(await readBody(reply, context));

  const token = stringAt(answer, 'authorizationData', 0, 'authorizationToken');
  if (!token) {
    const reason = stringAt(answer, 'message') ?? stringAt(answer, '__type') ?? 'no token';
    throw new StrakeError(`${url.host} answered ${reply.status}: ${reason}`, { code: 'unauthorized' });
  }
  const [username, ...password] = Buffer.from(token, 'base64').toString().split(':');
  const expiresAt = (numberAt(answer, 'authorizationData', 0, 'expiresAt') ?? 0) * 1000;
  return { login: { username, password: password.join(':') }, expiresAt };
}
