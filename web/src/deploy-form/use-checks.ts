import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData } from '@tanstack/react-query';
import { useState } from 'react';
import type { DeployContext, NameCheck, Subject, VersionForm } from '../../../src/server/deploy-form/wire.ts';
import type { ValuesProblem } from '../../../src/server/values/wire.ts';
import { useApi, useScope } from '../api/index.ts';
import { sentence } from '../ui/index.ts';
import type { Draft } from './draft.ts';

const pauseMs = 250;
const steady = { placeholderData: keepPreviousData, refetchOnWindowFocus: false };

/** What the server says about a draft, once the user pauses or `atOnce`. */
export function useChecks(subject: Subject, { installed }: DeployContext, draft: Draft, atOnce: boolean) {
  const { api, namespace } = useScope();
  const [paused] = useDebouncedValue(draft, pauseMs);
  const { name, constraint, values } = atOnce ? draft : paused;
  const pathOf = (part: string, query = {}) => api(['deploy', part], { namespace, ...subject, ...query });

  const asked = useApi<VersionForm>(pathOf('form', { constraint }), steady);
  const body = { constraint, values: values.text };
  const check = useApi<ValuesProblem[]>(asked.error ? undefined : pathOf('check'), { ...steady, body, gcTime: 0 });
  const named = useApi<NameCheck>(installed || !name ? undefined : pathOf('name', { as: name }), { gcTime: 0 });
  // A constraint that is half typed fits no version. The form stays.
  const [form, setForm] = useState(asked.data);
  if (asked.data && asked.data !== form) setForm(asked.data);

  const { error } = asked;
  const refusal = name === draft.name ? named.data?.refusal : undefined;
  const isOfName = refusal && ['invalid', 'exists', 'unsupported'].includes(refusal.code);
  const isOfConstraint = error && ['not-found', 'invalid'].includes(error.code);
  return {
    ...{ asked, check, form },
    nameError: isOfName ? sentence([refusal.message, ...(refusal.waysOn ?? [])].join('; ')) : undefined,
    constraintError: isOfConstraint ? [error.message, ...error.details].join('; ') : undefined,
    isFetching: asked.isFetching || check.isFetching || named.isFetching,
    /** A name may have been taken or given up since it was checked. */
    askAgain() {
      if (named.isEnabled && name === draft.name) void named.refetch();
    },
  };
}
