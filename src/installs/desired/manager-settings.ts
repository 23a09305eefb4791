import { annotations, keyedData } from '../../api/index.ts';
import { decodeText, messageOf, parseDuration, StrakeError } from '../../base/index.ts';
import { type Ceiling, clusterConfig, parsePolicy } from '../../deploy/index.ts';
import { builtin, hasStatus, type KubeClient, type ResourceType, unlessForbidden } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import { type NetworkSettings, networkFromEnv } from '../../sources/index.ts';

type Values = Readonly<Record<string, string | undefined>>;

/** What the cluster's manager has set, in `kapp-controller-config` and `strake-config`. */
export interface ManagerSettings {
  network: NetworkSettings;
  deployRawOptions: string[];
  appDefaultSyncMs: number;
  appMinimumSyncMs: number;
  packageInstallDefaultSyncMs: number;
  /** How long a deletion waits for an identity or a cluster that is gone. */
  deletionTimeoutMs: number;
  /** The commands that a tenant's kubeconfig may run. */
  credentialPlugins: string[];
  ceilings: Ceiling[];
  /** All keys of `strake-config`, for those that a single reconciler reads. */
  strakeConfig: Values;
}

const carvelConfigName = 'kapp-controller-config';

export const shortestSyncMs = 30_000;

/** A value that cannot be read is reported, and its default stands. An ownership policy then is the strictest. */
export function parseSettings(
  sources: { carvel: Values; strake: Values; where: string; apiHost: string },
  report: (key: string, problem: string) => void,
): ManagerSettings {
  const { carvel, strake, where, apiHost } = sources;
  const read = <Value>(values: Values, key: string, fallback: Value, parse: (text: string) => Value): Value => {
    const text = values[key]?.trim();
    try {
      return text ? parse(text) : fallback;
    } catch (error) {
      report(key, messageOf(error));
      return fallback;
    }
  };
  const period = (key: string, fallback: number) => Math.max(shortestSyncMs, read(carvel, key, fallback, duration));
  const fromEnv = networkFromEnv();
  return {
    network: {
      caCerts: carvel.caCerts,
      httpProxy: read(carvel, 'httpProxy', fromEnv.httpProxy, String),
      httpsProxy: read(carvel, 'httpsProxy', fromEnv.httpsProxy, String),
      noProxy: read(carvel, 'noProxy', fromEnv.noProxy, String)?.replaceAll(
        'KAPPCTRL_KUBERNETES_SERVICE_HOST',
        apiHost,
      ),
      skipTlsVerify: read(carvel, 'dangerousSkipTLSVerify', [], list),
    },
    deployRawOptions: read(carvel, 'kappDeployRawOptions', [], jsonList),
    appDefaultSyncMs: period('appDefaultSyncPeriod', shortestSyncMs),
    appMinimumSyncMs: period('appMinimumSyncPeriod', shortestSyncMs),
    packageInstallDefaultSyncMs: period('packageInstallDefaultSyncPeriod', 10 * 60_000),
    deletionTimeoutMs: read(strake, 'deletionTimeout', 15 * 60_000, duration),
    credentialPlugins: read(strake, 'credentialPlugins', [], list),
    ceilings: ['existing', 'strake.dev/existing']
      .filter((key) => strake[key] !== undefined)
      .map((key) => ({
        policy: read(strake, key, 'refuse', (text) => parsePolicy(text, where)),
        setBy: `the cluster's manager, in ${where}`,
      })),
    strakeConfig: strake,
  };
}

function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new StrakeError('it is not a duration such as 90s or 15m', { code: 'invalid' });
  return ms;
}

function list(text: string): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}

function jsonList(text: string): string[] {
  try {
    const items: unknown = JSON.parse(text);
    if (Array.isArray(items) && items.every((item) => typeof item === 'string')) return items;
  } catch {
    // The parser's message quotes the text, which may come from a Secret.
  }
  throw new StrakeError('it is not a JSON list of strings', { code: 'invalid' });
}

/**
 * The settings that decide a deploy, read with a user's rights. Everyone may read `strake-config`, where the controller
 * repeats its raw options for those who may not read `kapp-controller-config`.
 */
export async function readManagerSettings(
  client: KubeClient,
  { namespace = clusterConfig.namespace, signal }: { namespace?: string; signal: AbortSignal },
): Promise<ManagerSettings> {
  const read = (type: ResourceType, name: string) => client.get(type, { namespace, name }, { signal });
  const strake = await read(builtin.configMap, clusterConfig.name).catch(unlessForbidden);
  const carvel = await read(builtin.secret, carvelConfigName)
    .then(async (secret) => valuesOf(secret ?? (await read(builtin.configMap, carvelConfigName))))
    .catch((error) => {
      if (!hasStatus(error, 403)) throw error;
      return { kappDeployRawOptions: strake?.metadata.annotations?.[annotations.deployRawOptions] };
    });
  const where = `the ConfigMap ${namespace}/${clusterConfig.name}`;
  // The controller reports a value that cannot be read, and goes on with the same default.
  return parseSettings({ carvel, strake: strakeValuesOf(strake), where, apiHost: '' }, () => {});
}

/** The keys of `strake-config`, and the ownership ceiling that it may have as an annotation. */
export function strakeValuesOf(config: LiveObject | undefined): Values {
  return { ...valuesOf(config), 'strake.dev/existing': config?.metadata.annotations?.['strake.dev/existing'] };
}

export function valuesOf(object: LiveObject | undefined): Values {
  const entries = Object.entries(object ? keyedData(object).data : {});
  return Object.fromEntries(entries.map(([key, bytes]) => [key, textOf(bytes, key)]));
}

/** A value made with `--from-file` can be UTF-16. One that is no text at all must not make its neighbours unreadable. */
function textOf(bytes: Uint8Array, key: string): string {
  try {
    return decodeText(bytes, key);
  } catch {
    return Buffer.from(bytes).toString();
  }
}
