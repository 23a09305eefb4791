import type { Approval, DeployContext, DeployRequest } from '../../../src/server/deploy-form/wire.ts';
import { entryOf, type ValuesEntry } from '../values/entry.ts';
import { constraintOf, type Policy, policyOf } from './policy.ts';

/** All that a user has entered. */
export interface Draft {
  name: string;
  version: string;
  policy: Policy;
  constraint: string;
  approval: Approval;
  /** `own`: a new install gets an account made, and an upgrade keeps the one that it has. `none`: see `DeployRequest.direct`. */
  account: 'own' | 'other' | 'none';
  accountName: string;
  values: ValuesEntry;
}

/** What the user has changed. All else follows the install and the cluster as they are now. */
export interface Edits extends Partial<Draft> {
  /** The install's values when the user began to edit them. */
  editedFrom?: string;
}

/** The edits may have been made on another cluster, which offers other choices. */
export function draftOf(context: DeployContext, { editedFrom: _, ...edits }: Edits): Draft {
  const first = firstDraft(context);
  const draft = { ...first, ...edits };
  const isOffered = {
    own: context.installed || context.mayMakeAccount,
    none: context.mayDoWithoutAccount,
    other: true,
  };
  if (!isOffered[draft.account]) draft.account = first.account;
  return isDirect(draft, context) ? { ...draft, policy: 'exact', constraint: draft.version } : draft;
}

export function choiceOf(draft: Draft, version: string, policy = draft.policy): Partial<Draft> {
  return { version, policy, constraint: policy === 'custom' ? draft.constraint : constraintOf(version, policy) };
}

function firstDraft(context: DeployContext): Draft {
  const { installed, mayMakeAccount, mayDoWithoutAccount, package: offered } = context;
  const policy = installed ? policyOf(installed.constraint) : 'exact';
  const version = installed?.version ?? offered.version;
  const words = offered.kind === 'helm' ? offered.title : offered.name.replace(/\..*/s, '');
  return {
    name: words
      .toLowerCase()
      .replace(/[^a-z\d]+/g, '-')
      .slice(0, 40)
      .replace(/^-|-$/g, ''),
    version,
    policy,
    constraint: installed?.constraint ?? version,
    approval: installed?.approval ?? 'Automatic',
    account: installed || mayMakeAccount ? 'own' : mayDoWithoutAccount ? 'none' : 'other',
    accountName: '',
    values: entryOf(installed?.values ?? ''),
  };
}

export function isDirect({ account }: Draft, { direct }: DeployContext): boolean {
  return direct ?? account === 'none';
}

export function requestOf(draft: Draft, { installed, direct, package: { kind } }: DeployContext): DeployRequest {
  return {
    name: installed ? undefined : draft.name,
    constraint: draft.constraint,
    values: draft.values.text,
    serviceAccount: draft.account === 'other' && !direct ? draft.accountName : undefined,
    direct: draft.account === 'none',
    approval: kind === 'carvel' ? draft.approval : undefined,
  };
}
