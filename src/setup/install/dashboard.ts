import { dashboardSecrets } from '../../api/index.ts';
import type { Resource } from '../../manifest/index.ts';
import { type DeploymentOptions, deploymentOf } from './deployment.ts';
import { accountWith } from './rbac.ts';

export interface DashboardInstall {
  /** For `strake dashboard`: how users sign in, and where they find it. */
  args: readonly string[];
  ingress?: { className: string; hosts: string[]; path: string; tlsSecret?: string };
}

const name = 'strake-dashboard';
const port = 8090;

/** Its account can reach its own two Secrets and nothing else: all other requests carry a user's token. */
export function dashboardResources(namespace: string, pods: DeploymentOptions, install: DashboardInstall): Resource[] {
  const labels = { 'app.kubernetes.io/name': name };
  const metadata = { name, namespace, labels };
  const onSecret = (secret: string, verbs: string[]) => ({
    apiGroups: [''],
    resources: ['secrets'],
    resourceNames: [secret],
    verbs,
  });
  const fromSecret = (variable: string, key: string) => ({
    name: variable,
    valueFrom: { secretKeyRef: { name: dashboardSecrets.oidc, key, optional: true } },
  });
  return [
    ...accountWith({ name, namespace }, [
      onSecret(dashboardSecrets.clusters, ['list', 'watch']),
      onSecret(dashboardSecrets.session, ['get', 'patch']),
    ]),
    // The first replica puts a key into it, so that none is in these manifests and an upgrade signs nobody out.
    { apiVersion: 'v1', kind: 'Secret', metadata: { ...metadata, name: dashboardSecrets.session } },
    deploymentOf({ name, namespace }, pods, {
      container: 'dashboard',
      args: ['dashboard', `--port=${port}`, '--address=all', ...install.args],
      env: [fromSecret('STRAKE_OIDC_CLIENT_SECRET', 'client-secret'), fromSecret('STRAKE_OIDC_CA', 'ca.crt')],
      port: { name: 'http', containerPort: port },
      readyPath: '/healthz',
    }),
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata,
      spec: { selector: labels, ports: [{ name: 'http', port: 80, targetPort: 'http' }] },
    },
    ...(install.ingress ? [ingressOf(metadata, install.ingress)] : []),
  ];
}

function ingressOf(metadata: Resource['metadata'], ingress: NonNullable<DashboardInstall['ingress']>): Resource {
  const { className, hosts, path, tlsSecret } = ingress;
  const paths = [{ path, pathType: 'Prefix', backend: { service: { name, port: { name: 'http' } } } }];
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    // By default nginx takes 4 KiB of headers, which the cookie of a large token exceeds.
    metadata: { ...metadata, annotations: { 'nginx.ingress.kubernetes.io/proxy-buffer-size': '16k' } },
    spec: {
      ingressClassName: className,
      tls: tlsSecret ? [{ hosts, secretName: tlsSecret }] : undefined,
      rules: hosts.map((host) => ({ host, http: { paths } })),
    },
  };
}
