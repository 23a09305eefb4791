import type { JsonObject } from '../../base/index.ts';
import { controllerName } from '../../controller/index.ts';
import type { Resource } from '../../manifest/index.ts';

export interface DeploymentOptions {
  image: string;
  replicas: number;
  /** Secrets in the controller's namespace. */
  imagePullSecrets?: readonly string[];
  /** A quantity: the disk that each pod asks for and is limited to, most of it for the cache. */
  ephemeralStorage?: string;
  /** For the controller alone: the dashboard acts for its users. */
  cloudIdentity?: IdentityMarks;
}

/**
 * What a cloud looks for on a service account or on its pods. Both get all of it, since a cloud hands out the identity
 * when a pod is made, and so a change has to replace the pods.
 */
export interface IdentityMarks {
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
}

const metricsPort = 8080;
export const defaultEphemeralStorage = '4Gi';

/** What sets one use of Strake's image apart from another. */
interface Program extends IdentityMarks {
  container: string;
  args: string[];
  env?: JsonObject[];
  port: { name: string; containerPort: number };
  readyPath: string;
}

export function controllerDeployment(namespace: string, options: DeploymentOptions): Resource {
  return deploymentOf({ name: controllerName, namespace }, options, {
    container: 'controller',
    args: ['controller', 'run', `--metrics-port=${metricsPort}`, '--metrics-address=all'],
    port: { name: 'metrics', containerPort: metricsPort },
    readyPath: '/readyz',
    labels: options.cloudIdentity?.labels,
    annotations: {
      'prometheus.io/scrape': 'true',
      'prometheus.io/port': String(metricsPort),
      ...options.cloudIdentity?.annotations,
    },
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
  const limitInMb = (resource: string) => ({ resourceFieldRef: { resource: `limits.${resource}`, divisor: '1Mi' } });
  const disk = { 'ephemeral-storage': options.ephemeralStorage ?? defaultEphemeralStorage };
  const container = {
    name: program.container,
    image: options.image,
    args,
    env: [
      { name: 'STRAKE_CACHE_DIR', value: '/scratch/cache' },
      { name: 'STRAKE_MEMORY_MB', valueFrom: limitInMb('memory') },
      { name: 'STRAKE_DISK_MB', valueFrom: limitInMb('ephemeral-storage') },
      { name: 'HOME', value: '/scratch' },
      { name: 'TMPDIR', value: '/scratch' },
      ...env,
    ],
    ports: [port],
    livenessProbe: { ...probe('/healthz'), failureThreshold: 6 },
    readinessProbe: { ...probe(program.readyPath), periodSeconds: 3 },
    resources: { requests: { cpu: '100m', memory: '256Mi', ...disk }, limits: { memory: '2Gi', ...disk } },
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
    // No user is named: OpenShift admits only one of the namespace's own range, and elsewhere the image's applies.
    securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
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
      template: { metadata: { labels: { ...program.labels, ...labels }, annotations }, spec: pod },
    },
  };
}
