import { useMemo, useState } from 'react';
import { useSearchParams } from 'react-router';
import type { DeployContext, Subject } from '../../../src/server/deploy-form/wire.ts';
import { useScope } from '../api/index.ts';
import { unsavedEdits } from '../api/user.ts';
import { isSame } from '../values/json.ts';
import { choiceOf, type Draft, draftOf, type Edits } from './draft.ts';

/**
 * A draft outlasts its page, so that neither a look at the README nor a new login loses it. That of a new install comes
 * along to other clusters and namespaces. A version in the address is the user's latest choice, and wins.
 */
export function useDraft(subject: Subject, context: DeployContext) {
  const { cluster, namespace } = useScope();
  const [params, setParams] = useSearchParams();
  const { installed } = context;
  const key = JSON.stringify(['deploy', subject, installed && [cluster, namespace]]);
  const withWanted = (edits: Edits) => {
    const [draft, wanted] = [draftOf(context, edits), params.get('version')];
    return wanted && wanted !== draft.version ? { ...edits, ...choiceOf(draft, wanted) } : edits;
  };
  const [edits, setEdits] = useState(() => withWanted((unsavedEdits.get(key) ?? {}) as Edits));
  const [isRestored, setRestored] = useState(() => unsavedEdits.has(key));
  const draft = useMemo(() => draftOf(context, edits), [context, edits]);

  return {
    draft,
    isRestored,
    /** Someone has changed the install's values under the user's edits of them. */
    isOvertaken: Boolean(installed && edits.values) && edits.editedFrom !== installed?.values,
    forget: () => unsavedEdits.delete(key),
    change(part: Partial<Draft>) {
      const untouched = draftOf(context, {});
      const next: Edits = { ...edits, ...part, editedFrom: edits.values ? edits.editedFrom : installed?.values };
      if (isSame(next.values, untouched.values)) delete next.values;
      setEdits(next);
      if (isSame(draftOf(context, next), untouched)) unsavedEdits.delete(key);
      else unsavedEdits.set(key, next);
      const { version = draft.version } = part;
      if (version !== draft.version) setParams({ version }, { replace: true, preventScrollReset: true });
    },
    startOver() {
      unsavedEdits.delete(key);
      setEdits(withWanted({}));
      setRestored(false);
    },
  };
}
