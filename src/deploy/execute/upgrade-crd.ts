// A shared CRD is patched, not applied: whoever made it holds its fields, and apply would leave those that the new one drops.

import { canonicalJson, StrakeError } from '../../base/index.ts';
import { builtin, type KubeClient } from '../../kube/index.ts';
import { type LiveObject, nameOf, type Resource } from '../../manifest/index.ts';
import type { UpdateStep } from '../plan/step.ts';
import { upgradedCrd } from '../prepare/crd-upgrade.ts';
import { fieldManager } from '../stamp.ts';
import { readAgain } from './read.ts';
import { isStale, refusalTo } from './refusal.ts';
import { keepsChanging, mostConflicts, type StepContext, writePastWebhooks } from './step-context.ts';

/** Unless it is a dry run, it fails with 409 if the CRD is no longer `live`. */
export function sendCrdUpgrade(
  client: KubeClient,
  live: LiveObject,
  crd: Resource,
  options: { dryRun?: boolean; signal?: AbortSignal },
): Promise<LiveObject> {
  const { metadata, spec } = upgradedCrd(live, crd);
  const body = [
    ...(options.dryRun ? [] : [{ op: 'add', path: '/metadata/resourceVersion', value: metadata.resourceVersion }]),
    { op: 'add', path: '/metadata/labels', value: metadata.labels ?? {} },
    { op: 'add', path: '/metadata/annotations', value: metadata.annotations },
    { op: 'add', path: '/spec', value: spec },
  ];
  const request = { ...options, fieldManager, retryWebhooks: false };
  return client.patch(builtin.customResourceDefinition, live.metadata, { format: 'json', body }, request);
}

/** The upgrade was judged against the spec that the plan saw, so it is not written over any other. */
export async function upgradeCrd(run: StepContext, { want, live: planned }: UpdateStep): Promise<LiveObject> {
  const { key, type, resource, identity } = want;
  let live = planned;
  for (let conflicts = 0; conflicts <= mostConflicts; conflicts++) {
    try {
      const send = (signal: AbortSignal) => sendCrdUpgrade(run.client, live, resource, { signal });
      return await writePastWebhooks(run, key, send, () => {});
    } catch (error) {
      if (!isStale(error)) throw refusalTo('update', identity, error);
    }
    const current = await readAgain(run.client, type, key, run.signal);
    const hasSpecOf = ({ spec }: Resource) => canonicalJson(spec) === canonicalJson(current?.spec);
    if (!current || !(hasSpecOf(planned) || hasSpecOf(resource))) {
      throw new StrakeError(`${nameOf(identity)} was changed by someone else since the plan was made`, {
        code: 'conflict',
        waysOn: [{ kind: 'retry', goal: 'let the other writer finish' }],
      });
    }
    live = current;
  }
  throw keepsChanging(live, key);
}
