// What becomes of each setting of a release or of `helmDefaults`. One that is not listed here is named as left out.
import { isObject, type Json, type JsonObject, objectsAt, stringAt, stringsAt } from '../../base/index.ts';

/** Something of the helmfile that the stack lacks, or does otherwise. */
export interface Gap {
  text: string;
  /** Without it the app would be deployed wrongly, so it is left disabled. */
  disables?: boolean;
}

/** They go into the stack, or helmfile has already worked them in. */
const carried = `name namespace chart chartPath directory version devel kubeContext needs installed condition values secrets set
  setString timeout skipCRDs takeOwnership insecureSkipTLSVerify plainHttp valuesPathPrefix inherit valuesTemplate
  setTemplate installedTemplate conditionTemplate waitTemplate verifyTemplate missingFileHandler missingFileHandlerConfig`;

/** They steer helmfile's own commands, or ask for what a stack always does. */
const needless = `labels description wait waitForJobs waitRetries deleteWait deleteTimeout createNamespace skipDeps skipRefresh
  disableValidation disableValidationOnInstall disableOpenAPIValidation disableAutoDetectedKubeVersionForDiff diffArgs
  suppressDiff suppressOutputLineRegex forceGoGetter unitTests`;

const settled = new Set(`${carried} ${needless}`.split(/\s+/));

const usePatches = 'write it as patches';

/** Settings that change what is deployed, with the way to get the same. */
const essential: Record<string, string> = {
  postRenderer: usePatches,
  jsonPatches: usePatches,
  strategicMergePatches: usePatches,
  transformers: usePatches,
  forceNamespace: usePatches,
  dependencies: 'add them to the chart, or make each an app',
  reuseValues: 'add what helm get values shows to its values',
  env: 'add those values to its own',
  enableDNS: 'give the chart its addresses as values',
  verify: 'a stack checks no provenance file, and strake stack lock pins the digest',
};

const advice: Record<string, string> = {
  atomic: 'deploy with --rollback-on-failure',
  rollbackOnFailure: 'deploy with --rollback-on-failure',
  cleanupOnFail: 'deploy with --rollback-on-failure',
  historyMax: 'deploy with --history-max',
  adopt: 'add existing: adopt',
  apiVersions: 'a deploy asks its cluster',
  kubeVersion: 'a deploy asks its cluster',
};

/** No text quotes a value, since any may be a secret. */
export function gapsOf(settings: JsonObject): Gap[] {
  const gaps = Object.entries(settings).flatMap(([key, value = null]): Gap[] => {
    if (settled.has(key) || isUnset(value)) return [];
    if (key === 'hooks') return hookGaps(settings);
    if (Object.hasOwn(essential, key))
      return [{ text: `${key} is not carried over: ${essential[key]}`, disables: true }];
    const changesRender = stringsAt(settings, key).some((arg) =>
      /(?:^|\s)(?:--set|--values|--post-renderer|-f\b)/.test(arg),
    );
    if (changesRender)
      return [{ text: `${key} gives Helm values or a post-renderer, and is not carried over`, disables: true }];
    return [{ text: `${key} is not carried over${Object.hasOwn(advice, key) ? `: ${advice[key]}` : ''}` }];
  });
  if (settings.createNamespace !== false) return gaps;
  return [...gaps, { text: 'createNamespace: false is not carried over: a stack makes a namespace that is absent' }];
}

export function hookGaps(owner: JsonObject): Gap[] {
  return objectsAt(owner, 'hooks').map((hook) => {
    const [program] = (stringAt(hook, 'command') ?? '').split(/\s/);
    return { text: `the ${stringsAt(hook, 'events').join(' and ')} hook that runs ${program} is not carried over` };
  });
}

function isUnset(value: Json): boolean {
  return !value || (Array.isArray(value) ? value.length === 0 : isObject(value) && Object.keys(value).length === 0);
}
