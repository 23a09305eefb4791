import aws4 from 'aws4';
import { LRUCache } from 'lru-cache';
import { abortable, messageOf, StrakeError } from '../../base/index.ts';
import { idOf } from '../digest.ts';
import { discard, type Headers, type Reply, send } from '../net/http.ts';
import { awsTransport } from '../net/library-transports.ts';
import type { RemoteFile } from '../net/remote-file.ts';
import { parseUrl, unescaped } from '../net/url.ts';
import type { Access } from '../secrets.ts';

interface Keys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

/** An `s3://bucket/key` object. Keys, region and endpoint come from the Secret, else from where AWS's tools look. */
export async function s3File(url: URL, access: Access): Promise<RemoteFile> {
  const { values, context } = access;
  const env = context.ambientCredentials ? process.env : {};
  const named = values.AWS_ENDPOINT || values.endpoint;
  const endpoint = named || env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL || env.AWS_ENDPOINT;
  const home = values.AWS_REGION || values.region || env.AWS_REGION || env.AWS_DEFAULT_REGION || 'us-east-1';
  // A server of a tenant's choosing would get this process's session token, and a signed request.
  const mayUseChain = context.ambientCredentials && !(context.tenantGuard && named);
  const keys = keysFromSecret(access) ?? (mayUseChain ? await keysFromChain(access) : undefined);
  const getIn = (region: string, headers: Headers): Promise<Reply> => {
    const address = objectUrl(url, region, endpoint, env.AWS_DISABLE_SSL === 'true');
    return send({ url: address, headers, credentials: keys && signature(address, region, keys) }, context);
  };
  return {
    url,
    identity: [endpoint, keys?.accessKeyId, keys?.secretAccessKey, keys?.sessionToken],
    async get(headers) {
      const reply = await getIn(home, headers);
      const region = reply.headers['x-amz-bucket-region'];
      if (![301, 400].includes(reply.status) || typeof region !== 'string' || region === home) return reply;
      discard(reply);
      return getIn(region, headers);
    },
  };
}

function keysFromSecret({ values }: Access): Keys | undefined {
  const accessKeyId = values.AWS_ACCESS_KEY_ID || values.accesskey || values.username;
  const secretAccessKey = values.AWS_SECRET_ACCESS_KEY || values.secretkey || values.password || '';
  return accessKeyId ? { accessKeyId, secretAccessKey, sessionToken: values.AWS_SESSION_TOKEN } : undefined;
}

/** AWS's credential chains, one for each set of network settings. Each keeps its keys until they expire. */
const chains = new LRUCache<string, () => Promise<Keys>>({ max: 8 });

/** The keys that AWS's credential chain finds. Finding none is no error, since the bucket may be public. */
async function keysFromChain({ context }: Access): Promise<Keys | undefined> {
  const { defaultProvider } = (await import('@aws-sdk/credential-provider-node')).default;
  const key = idOf(context.network);
  const clientConfig = { requestHandler: awsTransport(context.network) };
  const chain = chains.get(key) ?? defaultProvider({ clientConfig });
  chains.set(key, chain);
  try {
    return await abortable(chain(), context.signal);
  } catch (error) {
    context.signal.throwIfAborted();
    context.onEvent?.({ type: 'warning', message: `reading from S3 without credentials: ${messageOf(error)}` });
    return undefined;
  }
}

function objectUrl({ host: bucket, pathname }: URL, region: string, endpoint: string | undefined, plain: boolean): URL {
  if (!/^[\w.-]+$/.test(bucket) || !/^[\w-]+$/.test(region)) {
    throw new StrakeError(`'${bucket}' in '${region}' is not an S3 bucket in a region`, { code: 'invalid' });
  }
  const key = unescaped(pathname).split('/').map(encodeURIComponent).join('/');
  if (endpoint) {
    const root = endpoint.includes('://') ? endpoint : `${plain ? 'http' : 'https'}://${endpoint}`;
    return parseUrl(`${root.replace(/(?<!\/)\/+$/, '')}/${bucket}${key}`, ['http', 'https']);
  }
  const service = `s3.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}`;
  // AWS's certificate covers one label, so a bucket with dots goes into the path.
  return new URL(bucket.includes('.') ? `https://${service}/${bucket}${key}` : `https://${bucket}.${service}${key}`);
}

function signature({ host, pathname }: URL, region: string, keys: Keys): Headers {
  const { Host: _, ...headers } = aws4.sign({ host, path: pathname, service: 's3', region }, keys).headers ?? {};
  return headers as Headers;
}
