import { doc, flag, integer, list, object, type Schema, text, texts, time } from './schema.ts';

const drift = doc('It only differs from what was deployed, and is not being repaired.', flag);
const troubles = list(object({ resource: text, cause: text, since: time, details: texts, drift }));

export const failure = doc(
  'Why the last run failed, and what can be done.',
  object({ code: text, message: text, details: texts, waysOn: texts }),
);

export const commonStatus = {
  observedGeneration: integer,
  conditions: list(object({ type: text, status: text, reason: text, message: text }, ['type', 'status'])),
  friendlyDescription: text,
  usefulErrorMessage: text,
  progress: doc(
    'Where the run or the deletion under way stands.',
    object({
      step: text,
      summary: text,
      since: time,
      done: integer,
      total: integer,
      waitingFor: troubles,
      omitted: integer,
    }),
  ),
  failure,
  lastHandledRequest: doc('The strake.dev/reconcile-request that the condition answers.', text),
};

export const deployedStatus = {
  health: doc(
    'How the resources are now.',
    object({ state: text, since: time, ready: integer, total: integer, problems: troubles, omitted: integer }),
  ),
  revision: doc('The revision of the history that was last deployed.', integer),
  lastSucceededVersion: doc('The version of the package that last deployed successfully.', text),
  unpublished: doc('What keeps the connection details from being published as they are now.', troubles),
  rollback: doc('The revision that spec.rollback holds.', object({ revision: integer, version: text })),
  failed: doc('How often the upgrade to the present spec has failed, under rollbackLimit.', {
    type: 'integer',
    format: 'int32',
  }),
  failedUpgrade: doc(
    'The upgrade that failed, and how its rollback went.',
    object({ id: text, failure, rollbackTo: integer, rollingBack: flag, rollbackFailure: failure }),
  ),
  change: doc(
    'Under dependsOn: the latest change of the spec, the sources or the values, and since when it waits.',
    object({ id: text, generation: integer, waitingSince: time }),
  ),
  syncedForDependants: doc('The latest change.waitingSince of a dependant after which this object has synced.', time),
};

export const stepStatus: Record<string, Schema> = { stderr: text, exitCode: integer, error: text, updatedAt: time };

const timedStep = { ...stepStatus, stdout: text, startedAt: time };
const groupKinds = list(object({ group: text, kind: text }, ['group', 'kind']));

export const pipelineStatus: Record<string, Schema> = {
  ...commonStatus,
  fetch: object(timedStep),
  template: object(stepStatus),
  deploy: object({
    ...timedStep,
    finished: flag,
    kapp: object({ associatedResources: object({ label: text, namespaces: texts, groupKinds }) }),
  }),
  consecutiveReconcileSuccesses: integer,
  consecutiveReconcileFailures: integer,
};
