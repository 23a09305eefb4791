import { annotations, type Failure } from '../../api/index.ts';
import { StrakeError } from '../../base/index.ts';
import { diffApp } from '../../deploy/index.ts';
import {
  type AccessPlan,
  describeRights,
  evaluatorsFor,
  inTheirNamespaces,
  newRightsOf,
  rightsLacking,
  rightsNeeded,
} from '../../installs/index.ts';
import { builtin, unlessForbidden } from '../../kube/index.ts';
import { identityOf, keyOf } from '../../manifest/index.ts';
import type { Visit } from '../catalog/index.ts';
import { expected } from '../expected.ts';
import { changesOf } from '../installs/changes.ts';
import type { Draft, Rendering } from './installer.ts';
import { prepare } from './prepare.ts';
import type { Deployed, DeployPreview, DeployWish, Subject } from './wire.ts';

type Changes = Pick<DeployPreview, 'changes' | 'unchanged' | 'conflicts' | 'failure' | 'warnings'>;

const unknown: Changes = { changes: [], unchanged: 0, conflicts: [], warnings: [] };

/** What deploying would do. It writes nothing. */
export async function previewDeploy(visit: Visit, subject: Subject, wish: DeployWish): Promise<DeployPreview> {
  const { draft, version, values, render, access } = await prepare(visit, subject, wish);
  const obstacles: Failure[] = [];
  const obstructs = (error: unknown) => void obstacles.push(expected(error));
  const [plan, rendering] = await Promise.all([
    access().catch(obstructs),
    render().catch(expected),
    draft.checkAllowed().catch(obstructs),
  ]);
  const rendered = 'manifests' in rendering ? rendering : undefined;
  const [changes, account] = await Promise.all([
    'manifests' in rendering ? planChanges(visit, draft, rendering) : { ...unknown, ...whyNot(rendering) },
    accountOf(visit, draft, { plan, rendered, isChosen: wish.serviceAccount !== undefined }),
  ]);
  const isSaid = !rendered && obstacles.some(({ code }) => code === changes.failure?.code);
  const failure = isSaid ? undefined : changes.failure;
  // What fails here would fail again, with no controller to fare better.
  const isFinal = failure && draft.kind === 'cli';
  return {
    ...{ ...changes, version, values, account, downgradeFrom: draft.downgradeFrom },
    obstacles: isFinal ? [...obstacles, failure] : obstacles,
    failure: isFinal ? undefined : failure,
    warnings: [...draft.warnings, ...(rendered?.warnings ?? []), ...changes.warnings],
  };
}

export async function deploy(visit: Visit, subject: Subject, wish: DeployWish): Promise<Deployed> {
  const { draft, version, access } = await prepare(visit, subject, wish);
  if (draft.downgradeFrom && !wish.allowDowngrade) {
    throw new StrakeError(`${version} is lower than ${draft.downgradeFrom}, which was installed or tried before`, {
      code: 'needs-consent',
      waysOn: ['confirm the downgrade'],
    });
  }
  await draft.checkAllowed();
  await draft.apply(await access());
  return { kind: draft.kind, name: draft.name };
}

async function planChanges(visit: Visit, draft: Draft, rendering: Rendering): Promise<Changes> {
  const diff = async (allowDataLoss: boolean | undefined) => {
    const options = {
      ...rendering.options,
      policy: { ...rendering.options.policy, allowDataLoss },
      evaluators: evaluatorsFor(visit),
    };
    const proposal = await diffApp(visit.client, options);
    const changes = changesOf(await proposal.diff());
    return { ...unknown, changes, unchanged: proposal.unchanged + proposal.changes.length - changes.length };
  };
  try {
    return await diff(rendering.options.policy.allowDataLoss).catch(async (error) => {
      if (!(error instanceof StrakeError) || error.code !== 'needs-consent') throw error;
      const consent = `The controller waits until the install is annotated with ${annotations.allowDataLoss}: "true".`;
      return { ...(await diff(true)), warnings: [`This would delete data: ${error.details.join('; ')}. ${consent}`] };
    });
  } catch (error) {
    const failure = expected(error);
    const changes = draft.isNew ? await listed(visit, rendering).catch((error) => void expected(error)) : undefined;
    return { ...unknown, changes: changes ?? [], ...whyNot(failure) };
  }
}

function whyNot(failure: Failure): Partial<Changes> {
  return failure.code === 'exists' && failure.details?.length ? { conflicts: failure.details } : { failure };
}

/** Where no plan can be made, the manifests still tell what a new install is made of. */
async function listed(visit: Visit, { options, placement }: Rendering): Promise<Changes['changes']> {
  const resources = options.input.manifests.map(({ resource }) => resource);
  const discovery = await visit.client.discover({ signal: visit.signal });
  const placed = inTheirNamespaces(resources, { discovery, recordNamespace: visit.namespace, placement });
  return changesOf(placed.map((resource) => ({ key: keyOf(identityOf(resource)), action: 'create', fields: [] })));
}

async function accountOf(
  { client, namespace, signal }: Visit,
  { serviceAccount: name, isNew }: Draft,
  { plan, rendered, isChosen }: { plan?: AccessPlan; rendered?: Rendering; isChosen: boolean },
): Promise<DeployPreview['account']> {
  if (!name) return undefined;
  const account = { name, isNew: isNew && !isChosen, grants: [], lacks: [] };
  if (plan) return { ...account, grants: describeRights(newRightsOf(plan)) };
  if (account.isNew) return account;
  const exists = await client
    .get(builtin.serviceAccount, { namespace, name }, { signal })
    .then(Boolean, unlessForbidden);
  if (exists === false) return { ...account, lacks: ['everything: there is no service account of this name'] };
  if (!rendered) return account;
  try {
    const resources = rendered.manifests.map(({ resource }) => resource);
    const context = { discovery: await client.discover({ signal }), recordNamespace: namespace, ...rendered };
    // What only explains a failure is no reason to warn.
    const writes = rightsNeeded(resources, context).filter(({ verb }) => !['get', 'list', 'watch'].includes(verb));
    return { ...account, lacks: describeRights(await rightsLacking(client, writes, signal, { namespace, name })) };
  } catch (error) {
    // Not everyone may ask what someone else may do.
    expected(error);
    return account;
  }
}
