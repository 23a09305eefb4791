import { defaultProvider } from '@aws-sdk/credential-provider-node';
import aws4 from 'aws4';
import { StrakeError } from '../../../../base/index.ts';
import { awsTransport } from '../../../../sources/index.ts';
import { type CloudRequest, contextOf, type Issuer } from './issuer.ts';

/** To EKS, a token is a signed request to STS that names the cluster. */
export function aws({ kubeconfig, server, secret, network }: CloudRequest): Issuer {
  if (secret !== undefined)
    throw new StrakeError('AWSWebIdentityCredentials needs the source InjectedIdentity', { code: 'invalid' });
  const { cluster = '' } = contextOf(kubeconfig);
  const [, inArn, name = cluster] = /^arn:[^:]+:eks:([\w-]+):\d+:cluster\/(.+)$/.exec(cluster) ?? [];
  const region =
    inArn ?? /\.([\w-]+)\.eks\.amazonaws\./.exec(server.hostname)?.[1] ?? process.env.AWS_REGION ?? 'us-east-1';
  const credentials = defaultProvider({ clientConfig: { region, requestHandler: awsTransport(network) } });
  return async () => {
    const host = `sts.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}`;
    const path = '/?Action=GetCallerIdentity&Version=2011-06-15&X-Amz-Expires=60';
    const request = { host, path, service: 'sts', region, signQuery: true, headers: { 'x-k8s-aws-id': name } };
    const signed = aws4.sign(request, await credentials());
    const value = `k8s-aws-v1.${Buffer.from(`https://${host}${signed.path}`).toString('base64url')}`;
    // EKS takes it for a quarter of an hour, and the keys that signed it may go sooner.
    return { value, expiresAt: Date.now() + 5 * 60_000 };
  };
}
