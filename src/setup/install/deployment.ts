import type { JsonObject } from '../../base/index.ts';
import { controllerName } from '../../controller/index.ts';
import type { Resource } from '../../manifest/index.ts';

export interface DeploymentOptions {
  image: string;
  replicas: number;
  /** Secrets in the controller's namespace. */
  imagePullSecrets?: readonly string[];
}

const metricsPort = 8080;
/** The Dockerfile's. */
const user = 65532;

/** What sets one use of Strake's image apart from another. */
interface Program {
  container: string;
  args: string[];
  env?: JsonObject[];
  port: { name: string; containerPort: number };
  readyPath: string;
  annotations?: Record<string, string>;
}

export function controllerDeployment(namespace: string, options: DeploymentOptions): Resource {
  return deploymentOf({ name: controllerName, namespace }, options, {
    container: 'controller',
    args: ['controller', 'run', `--metrics-port=${metricsPort}`, '--metrics-address=all'],
    port: { name: 'metrics', containerPort: metricsPort },
    readyPath: '/readyz',
    annotations: { 'prometheus.io/scrape': 'true', 'prometheus.io/port': String(metricsPort) },
  });
}

/** Pods that meet the restricted standard, under the service account of the same name. */
export function deploymentOf(
  { name, namespace }: { name: string; namespace: string },
  options: DeploymentOptions,
  { args, env = [], port, annotations, ...program }: Program,
): Resource {
  const labels = { 'app.kubernetes.io/name': name };
  const probe = (path: string) => ({ httpGet: { path, port: port.name }, periodSeconds: 10, timeoutSeconds: 5 });
  const container = {
    name: program.container,
    image: options.image,
    args,
    env: [
      { name: 'STRAKE_CACHE_DIR', value: '/scratch/cache' },
      { name: 'STRAKE_MEMORY_MB', valueFrom: { resourceFieldRef: { resource: 'limits.memory', divisor: '1Mi' } } },
      { name: 'HOME', value: '/scratch' },
      { name: 'TMPDIR', value: '/scratch' },
      ...env,
    ],
    ports: [port],
    livenessProbe: { ...probe('/healthz'), failureThreshold: 6 },
    readinessProbe: { ...probe(program.readyPath), periodSeconds: 3 },
    resources: { requests: { cpu: '100m', memory: '256Mi' }, limits: { memory: '2Gi' } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
    volumeMounts: [{ name: 'scratch', mountPath: '/scratch' }],
  };
  const spread = {
    maxSkew: 1,
    topologyKey: 'kubernetes.io/hostname',
    whenUnsatisfiable: 'ScheduleAnyway',
    labelSelector: { matchLabels: labels },
  };
  const pod = {
    serviceAccountName: name,
    imagePullSecrets: options.imagePullSecrets?.map((name) => ({ name })),
    securityContext: {
      runAsNonRoot: true,
      runAsUser: user,
      runAsGroup: user,
      seccompProfile: { type: 'RuntimeDefault' },
    },
    enableServiceLinks: false,
    topologySpreadConstraints: [spread],
    containers: [container],
    volumes: [{ name: 'scratch', emptyDir: {} }],
  };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace, labels },
    spec: {
      replicas: options.replicas,
      selector: { matchLabels: labels },
      strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } },
      template: { metadata: { labels, annotations }, spec: pod },
    },
  };
}
