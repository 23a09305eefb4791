import { Alert, Checkbox, NativeSelect, SimpleGrid, TextInput } from '@mantine/core';
import { useState } from 'react';
import type { PackageKind } from '../../../src/server/catalog/wire.ts';
import type {
  Origin,
  RepositoryForm,
  RepositoryList,
  RepositoryRow,
  SourceType,
  StoredRepository,
} from '../../../src/server/repositories/wire.ts';
import { ApiProblem, api, useAction, useApi, useScope } from '../api/index.ts';
import { ConfirmDialog, Loaded } from '../ui/index.ts';
import { loginOf } from './login-draft.ts';
import { LoginFields } from './login-fields.tsx';
import { DependentInstalls, useRepositoryInstalls } from './repository-installs.tsx';
import { SourceFields } from './source-fields.tsx';
import { kindOf, mayShareLogin, sources } from './sources.ts';
import { useEdits } from './use-edits.ts';
import { repositoryPath } from './use-repositories.ts';

interface Props {
  list: RepositoryList;
  editing?: RepositoryRow;
  /** Another cluster's repository, to start from. */
  origin?: Origin;
  /** Only repositories of this kind. */
  kind?: PackageKind;
  onClose(): void;
  onSaved?(name: string): void;
}

const fates = {
  followers: 'A new address or login is passed on, once it has synced.',
  others: 'Each keeps its own address. One that follows takes its chart from wherever this repository points.',
};

export function RepositoryDialog({ list, editing, origin, kind, onClose, onSaved }: Props) {
  const scope = useScope();
  const { globalNamespace } = list;
  const { stored, reading, readAgain } = useStored(editing);
  const installs = useRepositoryInstalls(editing);
  const start: RepositoryForm | undefined = stored?.settings ?? editing ?? origin?.form;
  const addable = Object.values(list.mayAdd).flat();
  const types = (Object.keys(sources) as SourceType[]).filter((type) => {
    if (type === 'inline' && start?.type !== type) return false;
    return editing ? kindOf(type) === editing.kind : addable.includes(kindOf(type)) && (!kind || kind === kindOf(type));
  });
  const { edits, change, forget } = useEdits(scope.cluster, editing ?? origin?.form.name);
  const close = () => {
    forget();
    onClose();
  };
  const form: RepositoryForm = { name: '', type: types[0] ?? 'helm', url: '', ...start, ...edits.form };
  const edit = (part: Partial<RepositoryForm>) => change({ form: { ...edits.form, ...part } });
  const login = edits.login ?? { method: stored?.secret ? 'keep' : !editing && origin?.needsLogin ? 'basic' : 'none' };
  const chosenHome = edits.home ?? (origin?.global ? globalNamespace : scope.namespace);
  const { name, type, follow = [] } = form;
  const homes = editing
    ? [editing.namespace]
    : Object.keys(list.mayAdd).filter((home) => list.mayAdd[home]?.includes(kindOf(type)));
  const namespace = homes.find((home) => home === chosenHome) ?? homes[0];

  const save = useAction(
    async () => {
      const body = { ...form, ...loginOf(login, stored), version: stored?.version };
      if (!editing) return api(scope.api('repositories', { namespace }), { body });
      return api(repositoryPath(scope, editing), { method: 'PUT', body }).catch(async (error) => {
        if (error instanceof ApiProblem && error.code === 'stale') await readAgain();
        throw error;
      });
    },
    () => {
      onSaved?.(name);
      close();
    },
  );
  // The new repository shows up in the list before the dialog closes.
  const isNew = !editing && !save.isPending && !save.isSuccess;
  const namesakes = isNew ? list.rows.filter((row) => row.kind === kindOf(type) && row.name === name) : [];
  const isTaken = namesakes.some((row) => row.namespace === namespace);
  const nameProblem = isTaken ? 'There is a repository of this name already.' : !editing && problemOfName(name);
  const all = installs.data?.installs ?? [];
  const sharers = all.filter((one) => one.needsSharing && (one.follows || one.usesLogin || follow.includes(one.id)));

  const fields = (
    <>
      {!editing && origin?.needsLogin && (
        <Alert color="blue" py="xs">
          It is private. Logins are not copied between clusters, so give it again.
        </Alert>
      )}
      {editing && (
        <DependentInstalls
          from={installs}
          fates={fates}
          choice={{ ids: follow, onChange: (follow) => edit({ follow }) }}
        />
      )}
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <TextInput
          label="Name"
          required
          data-autofocus={!editing || undefined}
          // A chart is known by its repository's name.
          readOnly={Boolean(editing ?? (type === 'helm' ? origin : undefined))}
          pattern="[a-z0-9]([\-a-z0-9.]*[a-z0-9])?"
          title="Lower-case letters, digits, hyphens and dots"
          spellCheck={false}
          autoComplete="off"
          error={nameProblem}
          value={name}
          onChange={({ target }) => edit({ name: target.value })}
        />
        <NativeSelect
          label="Kind"
          data={types.map((value) => ({ value, label: sources[value].name }))}
          value={type}
          onChange={({ target }) => edit({ type: target.value as SourceType, constraints: undefined })}
        />
      </SimpleGrid>
      {type === 'helm' &&
        !nameProblem &&
        namesakes.some((row) => [row.namespace, namespace].includes(globalNamespace)) && (
          <Alert color="yellow" py="xs">
            {namespace === globalNamespace
              ? `A repository of this name will hide this one in ${namesakes.map((row) => row.namespace).join(', ')}.`
              : `In ${namespace}, this will hide the charts of the repository of this name that all namespaces have.`}
          </Alert>
        )}
      <SourceFields form={form} onEdit={edit} />
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <NativeSelect
          label="Offered to"
          disabled={Boolean(editing)}
          data={homes.map((value) => ({
            value,
            label: value === globalNamespace ? 'All namespaces' : `Only ${value}`,
          }))}
          value={namespace}
          onChange={({ target }) => change({ home: target.value })}
        />
        <TextInput
          label="Sync every"
          placeholder="10m"
          autoComplete="off"
          value={form.syncPeriod ?? ''}
          onChange={({ target }) => edit({ syncPeriod: target.value })}
        />
      </SimpleGrid>
      {type !== 'inline' && (
        <LoginFields
          draft={login}
          onChange={(login) => change({ login })}
          form={form}
          stored={stored}
          sharers={mayShareLogin(type) && namespace === globalNamespace ? sharers : undefined}
        />
      )}
      {type === 'helm' && (
        <Checkbox
          label="Do not verify the server's certificate"
          checked={Boolean(form.skipTlsVerify)}
          onChange={() => edit({ skipTlsVerify: !form.skipTlsVerify })}
        />
      )}
      {editing && (
        <Checkbox
          label="Pause syncing"
          checked={Boolean(form.paused)}
          onChange={() => edit({ paused: !form.paused })}
        />
      )}
    </>
  );
  return (
    <ConfirmDialog
      size="lg"
      title={editing ? `Edit ${editing.name}` : `Add a repository to ${scope.cluster}`}
      confirm={editing ? 'Save' : 'Add'}
      action={save}
      disabled={Boolean(nameProblem) || (editing && (!stored || installs.isPending))}
      closeOnClickOutside={false}
      onClose={close}
      onConfirm={save.mutate}
    >
      {editing && !stored ? <Loaded from={{ ...reading, data: undefined }}>{() => null}</Loaded> : fields}
    </ConfirmDialog>
  );
}

/** The repository as it was when the dialog opened. It changes only on `readAgain`, so that no change goes unnoticed. */
function useStored(row: RepositoryRow | undefined) {
  const scope = useScope();
  const reading = useApi<StoredRepository>(row && repositoryPath(scope, row), { refetchOnMount: 'always' });
  const [stored, setStored] = useState<StoredRepository>();
  if (!stored && reading.isFetchedAfterMount && reading.isSuccess) setStored(reading.data);
  return { stored, reading, readAgain: async () => setStored((await reading.refetch()).data ?? stored) };
}

/** A name that ends in a hyphen is still being typed, and is left to the field's `pattern`. */
function problemOfName(name: string): string | undefined {
  return /^([a-z\d][-a-z\d.]{0,62})?$/.test(name)
    ? undefined
    : 'Up to 63 lower-case letters, digits, hyphens and dots.';
}
