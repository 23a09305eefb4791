// What a preview and a deploy both do first, so that the one shows what the other does.

import { carvel, helmKinds } from '../../api/index.ts';
import { counted, formatPath, StrakeError } from '../../base/index.ts';
import {
  type AccessPlan,
  describeRights,
  newRightsOf,
  planAccess,
  rightsLacking,
  rightsTo,
} from '../../installs/index.ts';
import { builtin, unlessOutOfReach } from '../../kube/index.ts';
import type { PackageKind, Visit } from '../catalog/index.ts';
import { helmsValues } from '../installs/takeover.ts';
import { onValues } from '../values/index.ts';
import { openInstaller } from './form.ts';
import type { Draft, Rendering, Resolved } from './installer.ts';
import type { DeployWish, Subject } from './wire.ts';

export interface Prepared {
  draft: Draft;
  version: string;
  values: string;
  /** Renders once, however often it is called. */
  render(): Promise<Rendering>;
  /** Throws where the account is Strake's to keep, and cannot be given what it needs. */
  access(): Promise<AccessPlan | undefined>;
}

export async function prepare(visit: Visit, subject: Subject, wish: DeployWish): Promise<Prepared> {
  const { client, namespace, signal } = visit;
  const installer = await openInstaller(visit, subject);
  if (!installer.installed) await checkName(visit, wish.name ?? '', installer.package.kind);
  const resolved = await installer.resolve(wish.constraint);
  const values = await (wish.takeOver
    ? helmsValues(visit, wish.name ?? '')
    : valuesToStore(resolved, wish.values, visit));
  visit.sources.mask.addFile(values);
  const draft = await installer.draft({ ...wish, values }, resolved);

  let rendering: Promise<Rendering> | undefined;
  const render = () => {
    rendering ??= draft.render();
    return rendering;
  };
  const access = async () => {
    const spec = { serviceAccountName: draft.serviceAccount };
    const owner = { namespace, name: draft.name, spec, isNew: draft.isNew && !wish.serviceAccount };
    const plan = await planAccess(client, owner, () => render().catch(withoutRights), signal);
    if (plan) await checkGrantable(visit, plan);
    return plan;
  };
  return { draft, version: resolved.version, values: wish.takeOver ? '' : values, render, access };
}

async function valuesToStore({ model }: Resolved, text: string, visit: Visit): Promise<string> {
  if (!model) return text;
  const problems = await onValues('problems', { model, text }, visit);
  // Helm judges a chart's values itself, knowing those of its sub-charts too.
  const decisive = problems.filter(({ line }) => model.kind === 'carvel' || line !== undefined);
  if (decisive.length === 0) return onValues('trim', { model, text }, visit);
  throw new StrakeError(`the values have ${counted(decisive.length, 'problem')}`, {
    code: 'invalid',
    details: decisive.map(({ path, message, line }) =>
      line ? `line ${line}: ${message}` : `${formatPath(path) || 'the values'} ${message}`,
    ),
  });
}

/** The two kinds share the names of what is made for them, so they cannot share a name of their own. */
async function checkName({ client, namespace, signal }: Visit, name: string, kind: PackageKind): Promise<void> {
  const longest = kind === 'helm' ? 53 : 63;
  if (name.length > longest || !/^[a-z\d]([-a-z\d]*[a-z\d])?$/.test(name)) {
    throw new StrakeError(`a name takes up to ${longest} lower-case letters, digits and inner hyphens`, {
      code: 'invalid',
    });
  }
  for (const type of [carvel.packageInstall, helmKinds.release, carvel.app]) {
    const reading = client.get(type, { namespace, name }, { metadataOnly: true, signal });
    if (!(await reading.catch(unlessOutOfReach))) continue;
    throw new StrakeError(`the ${type.kind} ${namespace}/${name} exists already`, {
      code: 'exists',
      waysOn: ['choose another name, or upgrade that one'],
    });
  }
}

function withoutRights(cause: unknown): never {
  if (!(cause instanceof StrakeError) || cause.code === 'invalid' || cause.code === 'canceled') throw cause;
  const waysOn = [...cause.waysOn, 'or choose a service account that exists: the controller then renders it'];
  const message = `cannot render the package, to learn which rights its service account needs: ${cause.message}`;
  throw new StrakeError(message, { ...cause, waysOn });
}

/** Kubernetes lets nobody grant what they do not hold. */
async function checkGrantable({ client, signal }: Visit, plan: AccessPlan): Promise<void> {
  const lacking = await rightsLacking(client, newRightsOf(plan), signal);
  if (lacking.length === 0) return;
  const escalation = lacking.flatMap(({ namespace }) =>
    rightsTo(['escalate'], namespace ? builtin.role : builtin.clusterRole, namespace),
  );
  if ((await rightsLacking(client, escalation, signal)).length === 0) return;
  throw new StrakeError('the package needs rights that you do not have, and so cannot give to a service account', {
    code: 'forbidden',
    details: describeRights(lacking),
    waysOn: ['choose a service account that has them', 'switch off, in the values, the parts that need them'],
  });
}
