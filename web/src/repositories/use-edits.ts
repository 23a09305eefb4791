import { useState } from 'react';
import type { RepositoryForm, RepositoryRow } from '../../../src/server/repositories/wire.ts';
import { unsavedEdits } from '../api/user.ts';
import type { LoginDraft } from './login-draft.ts';

/** What has been entered in the dialog. It is kept apart from what is stored, to be laid over someone else's change. */
interface Edits {
  form?: Partial<RepositoryForm>;
  login?: LoginDraft;
  /** The namespace of a new repository. */
  home?: string;
}

/** `subject` is the repository that is edited, or else the name of another cluster's that a new one starts from. */
function keyOf(cluster: string, subject: RepositoryRow | string | undefined): string {
  const id = typeof subject === 'object' ? [subject.kind, subject.namespace, subject.name] : subject;
  return JSON.stringify(['repository', cluster, id]);
}

export function hasUnsavedEdits(cluster: string, row: RepositoryRow): boolean {
  return unsavedEdits.has(keyOf(cluster, row));
}

/** Edits outlast the dialog until `forget` is called, so that a new login does not lose them. */
export function useEdits(cluster: string, subject: RepositoryRow | string | undefined) {
  const [key] = useState(keyOf(cluster, subject));
  const [edits, setEdits] = useState((unsavedEdits.get(key) ?? {}) as Edits);
  return {
    edits,
    change(part: Edits) {
      const next = { ...edits, ...part };
      setEdits(next);
      unsavedEdits.set(key, next);
    },
    forget: () => unsavedEdits.delete(key),
  };
}
