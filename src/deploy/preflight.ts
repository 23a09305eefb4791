import type { KubeClient } from '../kube/index.ts';
import { parseConfig } from './config/config.ts';
import { coversFields, ourEntry, trackedPart } from './fields/field-set.ts';
import { isCrd, isCustomResource } from './kinds.ts';
import { type DeployOptions, placementOf } from './options.ts';
import type { DeployPlan } from './plan/plan-deploy.ts';
import { checksCrdUpgrades } from './plan/reading.ts';
import { type ApplyStep, isApply } from './plan/step.ts';
import { checkCrdUpgrade } from './prepare/crd-upgrade.ts';
import { containsNull } from './prepare/nulls.ts';
import { place } from './prepare/place.ts';
import { checkAgainstSchemas } from './prepare/schema.ts';
import { Types } from './prepare/types.ts';
import { checkRights } from './rights/check.ts';
import { needsOf, recordNeeds } from './rights/needs.ts';

/** Finds what is wrong with the manifests that would be sent, before any is. */
export async function checkManifests(
  client: KubeClient,
  plan: DeployPlan,
  options: DeployOptions,
  signal: AbortSignal,
): Promise<void> {
  const applies = plan.steps.filter(isApply);
  if (checksCrdUpgrades(plan.state.config, options.policy)) {
    for (const step of applies)
      if (step.action !== 'create' && isCrd(step.want.type)) checkCrdUpgrade(step.want, step.live);
  }
  await checkAgainstSchemas(
    client,
    applies.filter(needsSchema).map(({ want }) => want),
    plan.types,
    signal,
    options.policy.unknownFields,
  );
}

/** A schema is a large download, and most updates only change values of fields that the server has accepted before. */
function needsSchema(step: ApplyStep): boolean {
  const { resource, type } = step.want;
  const accepted = step.action === 'create' ? undefined : ourEntry(step.live);
  if (accepted?.apiVersion !== resource.apiVersion || (isCustomResource(type) && containsNull(resource))) return true;
  return !coversFields(accepted.fieldsV1 ?? {}, trackedPart(resource));
}

export function checkDeployRights(
  client: KubeClient,
  plan: DeployPlan,
  options: DeployOptions,
  isNew: boolean,
  signal: AbortSignal,
): Promise<void> {
  const forRecord = recordNeeds(options.app, [
    ...(isNew ? ['create'] : []),
    'update',
    ...(plan.kapp ? ['delete'] : []),
  ]);
  const needs = [...forRecord, ...plan.steps.flatMap(needsOf)];
  return checkRights(
    client,
    needs,
    plan.steps.filter(isApply).map(({ want }) => want),
    signal,
  );
}

/** For an identity that may not read the record, so that nothing can be planned: lists every right that the deploy will need. */
export async function checkRightsBlindly(
  client: KubeClient,
  options: DeployOptions,
  signal: AbortSignal,
): Promise<void> {
  const types = new Types(await client.discover({ signal }), options.input.manifests);
  const wants = place(
    options.input.manifests.filter(({ resource }) => types.find(resource)),
    { types, config: await parseConfig([], undefined), placement: placementOf(options), appId: '', warn: () => {} },
  );
  const needs = wants
    .filter(({ directives }) => directives.presence !== 'noop')
    .flatMap(({ key, type, directives }) =>
      (directives.presence === 'exists' ? ['get'] : ['get', 'create', 'patch']).map((verb) => ({ verb, type, key })),
    );
  await checkRights(client, [...recordNeeds(options.app, ['get', 'create', 'update']), ...needs], [], signal);
}
