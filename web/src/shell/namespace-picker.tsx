import { Text } from '@mantine/core';
import { useState } from 'react';
import { api, type Scope, scopeOf, useAction } from '../api/index.ts';
import { ConfirmDialog, Icon } from '../ui/index.ts';
import { type Choice, Picker } from './picker.tsx';
import { useLikelyNamespaces, useNamespaces, useSwitch } from './place.ts';

const all = 'All namespaces';
const mostShown = 100;

export const isNamespaceName = (text: string) => /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(text);

export function useCreateNamespace(scope: Scope, onCreated?: (name: string) => void) {
  return useAction(
    (name: string) => api(scope.api('namespaces'), { body: { name } }),
    (_, name) => onCreated?.(name),
  );
}

export function NamespacePicker({ scope }: { scope: Scope }) {
  const switchTo = useSwitch();
  const go = (namespace?: string) => switchTo(scopeOf(scope.cluster, namespace));
  const { data: list, error, refetch } = useNamespaces(scope);
  const likely = useLikelyNamespaces(scope.cluster);
  const [wanted, setWanted] = useState<string>();
  const creation = useCreateNamespace(scope, (name) => {
    setWanted(undefined);
    go(name);
  });

  function choicesFor(typed: string): Choice[] {
    const search = typed.toLowerCase();
    const names = list?.complete ? list.names : likely;
    const matching = names.filter((name) => name.includes(search));
    const choices: Choice[] = matching
      .sort((a, b) => Number(b === search) - Number(a === search))
      .slice(0, mostShown)
      .map((name) => ({ value: name, label: name, choose: () => go(name) }));
    if (all.toLowerCase().startsWith(search)) choices.unshift({ value: all, label: all, choose: () => go() });
    if (!isNamespaceName(search) || names.includes(search)) return choices;
    if (!list?.complete) choices.push({ value: search, label: `Go to ${search}`, choose: () => go(search) });
    if (list?.mayCreate) {
      choices.push({
        value: '+',
        label: `Create ${search}`,
        aside: <Icon name="plus" />,
        choose: () => setWanted(search),
      });
    }
    return choices;
  }

  const hints = [
    error && `The namespaces cannot be listed: ${error.message}.`,
    list?.complete === false && 'You may not list namespaces. Type the name of yours.',
    list && list.names.length > mostShown && `Type to search all ${list.names.length}.`,
    list?.mayCreate && 'Type a new name to create one.',
  ];
  return (
    <>
      <Picker
        label="Namespace"
        icon="folder"
        current={scope.namespace ?? all}
        placeholder="Find or name a namespace"
        choicesFor={choicesFor}
        footer={hints.filter(Boolean).join(' ')}
        onToggle={(open) => open && list && refetch()}
      />
      {wanted && (
        <ConfirmDialog
          onClose={() => {
            setWanted(undefined);
            creation.reset();
          }}
          title="Create a namespace"
          confirm="Create"
          action={creation}
          onConfirm={() => creation.mutate(wanted)}
        >
          <Text size="sm">
            <b>{wanted}</b> will be created in the cluster <b>{scope.cluster}</b>.
          </Text>
        </ConfirmDialog>
      )}
    </>
  );
}
