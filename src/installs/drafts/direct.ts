// Drafts for a user who may not create a Release, or who has no service account with the rights that a package needs and
// may not make one. Such an install is deployed once, with their own rights, as the command line would.

import { annotations, type Package, packageIdOf } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import { isLowerVersion } from '../../catalog/index.ts';
import { type AppRef, findRecord } from '../../deploy/index.ts';
import { builtin, type ObjectName, unlessForbidden } from '../../kube/index.ts';
import type { Chart } from '../../render/index.ts';
import { isNewer } from '../../sources/index.ts';
import { desiredStateOfPackageInstall } from '../desired/as-user.ts';
import { type DirectPackage, originLabels, repositoryLabelsOf } from '../kinds/from-catalog.ts';
import { generatedName } from '../packages/generated.ts';
import { secretOf } from '../packages/secrets.ts';
import { describeRights, rightsLacking, rightsTo } from '../rights/right.ts';
import type { Draft, DraftContext, DraftRequest } from './draft.ts';
import { isFailedAttempt } from './name.ts';

/** `installed` is the version that is upgraded, unless the install is new. */
export async function directPackageDraft(
  context: DraftContext,
  { name, values, adopt }: DraftRequest,
  { chosen, installed }: { chosen: Package; installed?: string },
): Promise<Draft> {
  const { client, namespace } = context;
  const { refName, version } = chosen.spec;
  const app = { kind: 'cli', namespace, name } as const;
  const install = {
    metadata: { namespace, name, annotations: adopt ? { [annotations.existing]: 'adopt' } : undefined },
    spec: { values: values ? [{ secretRef: { name: generatedName(app, 'values') } }] : [] },
  };
  const unwritten = [secretOf(app, 'values', [{ name: 'values.yaml', bytes: Buffer.from(values) }])];
  return {
    ...(await directDraft(context, app, installed === undefined)),
    versionId: packageIdOf(chosen),
    downgradeFrom: installed && isLowerVersion(version, installed) ? installed : undefined,
    async desiredState() {
      const subject = { install, package: chosen };
      const desired = await desiredStateOfPackageInstall(client, subject, { client, app }, { ...context, unwritten });
      const attachment = { refName, version, values } satisfies DirectPackage;
      const input = { ...desired.input, labels: { [originLabels.carvel]: 'true' }, attachment };
      return { ...desired, input };
    },
  };
}

export interface DirectChart {
  /** The HelmRepository that lists it. */
  repository: ObjectName;
  version: string;
  /** The version that is upgraded, unless the install is new. */
  installed?: string;
  fetch(): Promise<Chart>;
}

export async function directChartDraft(
  context: DraftContext,
  { name, values, adopt }: DraftRequest,
  { repository, version, installed, fetch }: DirectChart,
): Promise<Draft> {
  const { namespace } = context;
  const app = { kind: 'cli', namespace, name } as const;
  return {
    ...(await directDraft(context, app, installed === undefined)),
    versionId: version,
    downgradeFrom: installed && isNewer(installed, version) ? installed : undefined,
    desiredState: async () => ({
      app,
      format: 'chart',
      input: {
        release: { namespace, name },
        chart: await fetch(),
        values: [{ name: 'the values', content: values, secret: true }],
        labels: repositoryLabelsOf(repository),
      },
      policy: { takeOwnership: adopt },
    }),
  };
}

/** The rights that a user lacks to keep a direct install's record and history. */
export function lackingToKeepRecords({ client, namespace, signal }: DraftContext) {
  const rights = [builtin.configMap, builtin.secret].flatMap((type) =>
    rightsTo(['list', 'create', 'update'], type, namespace),
  );
  return rightsLacking(client, rights, signal);
}

async function directDraft(context: DraftContext, app: AppRef, isNew: boolean) {
  if (isNew) await refuseNamesake(context, app);
  return {
    ...({ kind: 'cli', name: app.name, isNew } as const),
    warnings: [],
    async checkAllowed() {
      const details = describeRights(await lackingToKeepRecords(context));
      if (details.length === 0) return;
      const waysOn = ['ask for the ClusterRole edit to be bound to you there'];
      throw new StrakeError(`you may not install in ${app.namespace}`, { code: 'forbidden', details, waysOn });
    },
  };
}

async function refuseNamesake({ client, signal }: DraftContext, app: AppRef): Promise<void> {
  const record = await findRecord(client, app, signal).catch(unlessForbidden);
  if (!record || isFailedAttempt(record)) return;
  throw new StrakeError(`the namespace ${app.namespace} already has an app named ${app.name}`, {
    code: 'exists',
    waysOn: ['choose another name, or upgrade that one'],
  });
}
