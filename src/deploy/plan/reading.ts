// What a deploy has to read of the cluster beyond metadata, and when.
import { type HealthRules, needsAssessing } from '../../health/index.ts';
import type { Discovery, KubeClient } from '../../kube/index.ts';
import { groupKindOf, type LiveObject, parseKey } from '../../manifest/index.ts';
import type { Config } from '../config/config.ts';
import { fieldsLeftToOthers } from '../fields/rebase.ts';
import { isCrd, isSecret, isWorkload, kindDefinedBy } from '../kinds.ts';
import { inAnyVersion, type Lookup, observe } from '../observe.ts';
import type { DeployOptions, DeployPolicy, RunOptions } from '../options.ts';
import { kappAppLabel } from '../ownership/kapp.ts';
import type { Want } from '../prepare/want.ts';
import type { Entry } from '../record/record.ts';
import { type Survey, type SurveyOptions, survey } from '../survey.ts';
import { type CurrentState, isOurs } from './step.ts';

/** Preparing this many manifests takes about as long as the server takes to list their objects. */
const largeApp = 200;

/** Sends a large app's reads off, so that the server answers them while the manifests are being prepared. */
export function startSurveyEarly(
  client: KubeClient,
  options: Pick<RunOptions, 'policy'>,
  { record, discovery, signal }: SurveyOptions,
): Promise<Survey> | undefined {
  if (record.entries.size < largeApp) return undefined;
  const needsBody = ({ key, versionOf }: Entry) => {
    const kind = parseKey(key);
    return Boolean(versionOf) || isSecret(kind) || (options.policy.wait !== false && isWorkload(kind));
  };
  const reading = survey(client, { record, discovery, needsBody, signal });
  reading.catch(() => {});
  return reading;
}

/** An object of a kind that is not served yet cannot exist; one in a version that is not served yet can. */
export function lookupOf({ key, type }: Want, discovery: Discovery, needsBody: boolean): Omit<Lookup, 'labelled'> | [] {
  const served = inAnyVersion(discovery, type, type.version);
  return served ? { key, type: served, needsBody } : [];
}

/** A Secret's values are in no hash, so they are compared with the live ones. */
export function needsContent({ type }: Want, config: Config, options: DeployOptions): boolean {
  return isSecret(type) || (isCrd(type) && checksCrdUpgrades(config, options.policy));
}

export function checksCrdUpgrades({ preflightChecks }: Config, { checkCrdUpgrades }: DeployPolicy): boolean {
  return checkCrdUpgrades ?? preflightChecks.includes('CRDUpgradeSafety');
}

/** Reads in full our objects whose generation has moved, and kapp's. Returns the wanted objects that exist and are not ours. */
export async function readChangedBodies(
  client: KubeClient,
  wants: readonly Want[],
  state: CurrentState,
  signal: AbortSignal,
): Promise<LiveObject[]> {
  const { observed, entries, owner } = state;
  const needed = wants.flatMap(({ key, resource }) => {
    const live = observed.objects.get(key);
    const type = observed.types.get(key);
    if (!live || !type || observed.whole.has(key)) return [];
    const ours = isOurs(key, live, state);
    const moved = ours
      ? live.metadata.generation !== entries.get(key)?.generation ||
        fieldsLeftToOthers(resource, live, state.config).length > 0
      : kappAppLabel in (live.metadata.labels ?? {});
    return moved ? { key, type, labelled: ours, needsBody: true } : [];
  });
  await observe(client, owner.id, needed, observed, signal);
  return wants.flatMap(({ key }) => {
    const live = observed.objects.get(key);
    return live && !isOurs(key, live, state) ? live : [];
  });
}

/** Which resources a run waits for. Even one that does not wait needs a CRD established before it uses it. */
export function awaitedAmong(wants: readonly Want[], rules: HealthRules, wait: boolean): (want: Want) => boolean {
  const usedKinds = new Set(Array.from(new Set(wants.map(({ type }) => type)), groupKindOf));
  return ({ resource, type, directives }) =>
    (wait && directives.wait && needsAssessing(resource, rules)) ||
    (isCrd(type) && usedKinds.has(groupKindOf(kindDefinedBy(resource))));
}
