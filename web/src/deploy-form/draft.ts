import { useQueryClient } from '@tanstack/react-query';
import { useState } from 'react';
import type { Approval, DeployContext, DeployRequest } from '../../../src/server/deploy-form/wire.ts';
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
  values: string;
}

export function firstDraft(context: DeployContext, wanted: string | null): Draft {
  const { installed, mayMakeAccount, mayDoWithoutAccount, package: offered } = context;
  const policy = installed ? policyOf(installed.constraint) : 'exact';
  const chosen = wanted && policy !== 'custom' ? wanted : undefined;
  const version = chosen ?? installed?.version ?? offered.version;
  const words = offered.kind === 'helm' ? offered.title : offered.name.replace(/\..*/s, '');
  return {
    name: words
      .toLowerCase()
      .replace(/[^a-z\d]+/g, '-')
      .slice(0, 40)
      .replace(/^-|-$/g, ''),
    version,
    policy,
    constraint: installed && !chosen ? installed.constraint : constraintOf(version, policy),
    approval: installed?.approval ?? 'Automatic',
    account: installed || mayMakeAccount ? 'own' : mayDoWithoutAccount ? 'none' : 'other',
    accountName: '',
    values: installed?.values ?? '',
  };
}

export function isDirect({ account }: Draft, { direct }: DeployContext): boolean {
  return direct ?? account === 'none';
}

export function requestOf(draft: Draft, { installed, direct, package: { kind } }: DeployContext): DeployRequest {
  return {
    name: installed ? undefined : draft.name,
    constraint: draft.constraint,
    values: draft.values,
    serviceAccount: draft.account === 'other' && !direct ? draft.accountName : undefined,
    direct: draft.account === 'none',
    approval: kind === 'carvel' ? draft.approval : undefined,
  };
}

/**
 * A draft outlasts its page, so that neither a look at the README nor a change of cluster loses it. Values can hold
 * passwords: it is kept in memory only, where signing out forgets it.
 */
export function useDraft(key: unknown, first: () => Draft) {
  const queries = useQueryClient();
  const queryKey = ['api', 'draft', key];
  const [draft, setDraft] = useState(() => queries.getQueryData<Draft>(queryKey) ?? first());
  const [isRestored, setRestored] = useState(() => queries.getQueryData(queryKey) !== undefined);
  const forget = () => queries.removeQueries({ queryKey });
  return {
    draft,
    isRestored,
    forget,
    change(part: Partial<Draft>) {
      const next = { ...draft, ...part };
      setDraft(next);
      queries.setQueryDefaults(['api', 'draft'], { gcTime: Number.POSITIVE_INFINITY });
      queries.setQueryData(queryKey, next);
    },
    startOver() {
      forget();
      setDraft(first());
      setRestored(false);
    },
  };
}
