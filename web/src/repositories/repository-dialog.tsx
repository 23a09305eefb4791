import { Alert, Checkbox, NativeSelect, SimpleGrid, TextInput } from '@mantine/core';
import { useState } from 'react';
import type { PackageKind } from '../../../src/server/catalog/wire.ts';
import type {
  Origin,
  RepositoryForm,
  RepositoryList,
  RepositoryRow,
  SourceType,
} from '../../../src/server/repositories/wire.ts';
import { api, useAction, useScope } from '../api/index.ts';
import { ConfirmDialog } from '../ui/index.ts';
import { type LoginDraft, LoginFields, loginOf } from './login-fields.tsx';
import { kindOf, sources } from './sources.ts';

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

export function RepositoryDialog({ list, editing, origin, kind, onClose, onSaved }: Props) {
  const scope = useScope();
  const { globalNamespace } = list;
  const start: RepositoryForm | undefined = editing ?? origin?.form;
  const addable = Object.values(list.mayAdd).flat();
  const types = (Object.keys(sources) as SourceType[]).filter((type) => {
    if (type === 'inline' && start?.type !== type) return false;
    return editing ? kindOf(type) === editing.kind : addable.includes(kindOf(type)) && (!kind || kind === kindOf(type));
  });
  const [form, setForm] = useState<RepositoryForm>(start ?? { name: '', type: types[0] ?? 'helm', url: '' });
  const [charts, setCharts] = useState(start?.charts?.join(', ') ?? '');
  const [login, setLogin] = useState<LoginDraft>({
    method: editing?.secret ? 'keep' : !editing && origin?.needsLogin ? 'basic' : 'none',
  });
  const [chosenHome, setHome] = useState(origin?.global ? globalNamespace : scope.namespace);
  const { type } = form;
  const homes = editing
    ? [editing.namespace]
    : Object.keys(list.mayAdd).filter((home) => list.mayAdd[home]?.includes(kindOf(type)));
  const namespace = homes.find((home) => home === chosenHome) ?? homes[0];

  const save = useAction(
    () => {
      const { name, url, ref, constraints, subPath, skipTlsVerify, syncPeriod, paused, files } = form;
      const settings = { name, type, url, ref, constraints, subPath, skipTlsVerify, syncPeriod, paused, files };
      const body = { ...settings, charts: charts.split(/[\s,]+/).filter(Boolean), ...loginOf(login) };
      const path = editing ? ['repositories', editing.kind, editing.name] : 'repositories';
      return api(scope.api(path, { namespace }), { method: editing ? 'PUT' : 'POST', body });
    },
    () => {
      onSaved?.(form.name);
      onClose();
    },
  );
  const text = (key: 'name' | 'url' | 'ref' | 'constraints' | 'subPath' | 'syncPeriod') => ({
    value: form[key] ?? '',
    spellCheck: false,
    autoComplete: 'off',
    onChange: ({ target }: { target: HTMLInputElement }) => setForm({ ...form, [key]: target.value }),
  });
  const flag = (key: 'skipTlsVerify' | 'paused') => ({
    checked: Boolean(form[key]),
    onChange: () => setForm({ ...form, [key]: !form[key] }),
  });
  const isRegistry = type === 'helm' && form.url.startsWith('oci://');

  return (
    <ConfirmDialog
      size="lg"
      title={editing ? `Edit ${editing.name}` : `Add a repository to ${scope.cluster}`}
      confirm={editing ? 'Save' : 'Add'}
      action={save}
      onClose={onClose}
      onConfirm={save.mutate}
    >
      {!editing && origin?.needsLogin && (
        <Alert color="blue" py="xs">
          It is private. Logins are not copied between clusters, so give it again.
        </Alert>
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
          {...text('name')}
        />
        <NativeSelect
          label="Kind"
          data={types.map((value) => ({ value, label: sources[value].name }))}
          value={type}
          onChange={({ target }) => setForm({ ...form, type: target.value as SourceType, constraints: undefined })}
        />
      </SimpleGrid>
      {type !== 'inline' && (
        <TextInput
          label="Address"
          required
          description={sources[type].hint}
          placeholder={sources[type].example}
          {...text('url')}
        />
      )}
      {type === 'helm' && (
        <TextInput
          label="Charts"
          required={isRegistry}
          placeholder={isRegistry ? 'A registry has no index: name them, with commas between' : 'All of them'}
          value={charts}
          onChange={({ target }) => setCharts(target.value)}
        />
      )}
      {type !== 'helm' && type !== 'inline' && (
        <SimpleGrid cols={{ base: 1, xs: type === 'git' ? 3 : 2 }}>
          {type === 'git' && <TextInput label="Ref" placeholder="origin/main" {...text('ref')} />}
          {type !== 'http' && (
            <TextInput label="Tags to follow" placeholder=">=1.0.0 <2.0.0" {...text('constraints')} />
          )}
          {type !== 'imgpkgBundle' && <TextInput label="Folder" placeholder="The root" {...text('subPath')} />}
        </SimpleGrid>
      )}
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <NativeSelect
          label="Offered to"
          disabled={Boolean(editing)}
          data={homes.map((value) => ({
            value,
            label: value === globalNamespace ? 'All namespaces' : `Only ${value}`,
          }))}
          value={namespace}
          onChange={({ target }) => setHome(target.value)}
        />
        <TextInput label="Sync every" placeholder="10m" {...text('syncPeriod')} />
      </SimpleGrid>
      {type !== 'inline' && (
        <LoginFields
          draft={login}
          onChange={setLogin}
          type={type}
          present={editing?.secret}
          isShared={type === 'helm' && namespace === globalNamespace}
        />
      )}
      {type === 'helm' && <Checkbox label="Do not verify the server's certificate" {...flag('skipTlsVerify')} />}
      {editing && <Checkbox label="Pause syncing" {...flag('paused')} />}
    </ConfirmDialog>
  );
}
