import { SimpleGrid, TextInput } from '@mantine/core';
import { useState } from 'react';
import type { RepositorySettings } from '../../../src/server/repositories/wire.ts';
import { sources } from './sources.ts';

interface Props {
  form: RepositorySettings;
  onEdit(change: Partial<RepositorySettings>): void;
}

/** Where a repository is, and what is taken from it. */
export function SourceFields({ form, onEdit }: Props) {
  const { type, url } = form;
  // The list itself would lose a comma as soon as it is typed.
  const [typedCharts, setCharts] = useState<string>();
  const text = (key: 'url' | 'ref' | 'constraints' | 'subPath') => ({
    value: form[key] ?? '',
    spellCheck: false,
    autoComplete: 'off',
    onChange: ({ target }: { target: HTMLInputElement }) => onEdit({ [key]: target.value }),
  });
  if (type === 'inline') return null;
  const isRegistry = url.startsWith('oci://');
  return (
    <>
      <TextInput
        label="Address"
        required
        description={sources[type].hint}
        placeholder={sources[type].example}
        {...text('url')}
      />
      {type === 'helm' ? (
        <TextInput
          label="Charts"
          required={isRegistry}
          placeholder={isRegistry ? 'A registry has no index: name them, with commas between' : 'All of them'}
          value={typedCharts ?? form.charts?.join(', ') ?? ''}
          onChange={({ target }) => {
            setCharts(target.value);
            onEdit({ charts: target.value.split(/[\s,]+/).filter(Boolean) });
          }}
        />
      ) : (
        <SimpleGrid cols={{ base: 1, xs: type === 'git' ? 3 : 2 }}>
          {type === 'git' && <TextInput label="Ref" placeholder="origin/main" {...text('ref')} />}
          {type !== 'http' && (
            <TextInput label="Tags to follow" placeholder=">=1.0.0 <2.0.0" {...text('constraints')} />
          )}
          {type !== 'imgpkgBundle' && <TextInput label="Folder" placeholder="The root" {...text('subPath')} />}
        </SimpleGrid>
      )}
    </>
  );
}
