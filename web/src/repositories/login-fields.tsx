import { NativeSelect, PasswordInput, SimpleGrid, Textarea, TextInput } from '@mantine/core';
import type { Login, RepositoryForm, RepositoryRow, SourceType } from '../../../src/server/repositories/wire.ts';

const methods = {
  keep: 'Keep the present login',
  none: 'None: it is public',
  basic: 'User name and password',
  token: 'Token',
  ssh: 'SSH key',
  secret: 'A Secret that exists',
};

export interface LoginDraft extends Login {
  method: keyof typeof methods;
  secretName?: string;
}

/** Only what the chosen method shows is sent. */
export function loginOf(draft: LoginDraft): Pick<RepositoryForm, 'login' | 'secretName'> {
  const { method, username, password, token, sshKey, knownHosts, caCertificate, shareWith, secretName = '' } = draft;
  if (method === 'keep') return {};
  if (method === 'secret') return { secretName };
  const parts = { none: {}, basic: { username, password }, token: { token }, ssh: { sshKey, knownHosts } };
  return { login: { ...parts[method], caCertificate, shareWith } };
}

interface Props {
  draft: LoginDraft;
  onChange(draft: LoginDraft): void;
  type: SourceType;
  present: RepositoryRow['secret'];
  /** Installs in other namespaces would have to fetch with it. */
  isShared: boolean;
}

export function LoginFields({ draft, onChange, type, present, isShared }: Props) {
  const { method } = draft;
  const bound = (key: Exclude<keyof LoginDraft, 'method'>) => ({
    value: draft[key] ?? '',
    spellCheck: false,
    autoComplete: key === 'password' || key === 'token' ? 'new-password' : 'off',
    onChange: ({ target }: { target: { value: string } }) => onChange({ ...draft, [key]: target.value }),
  });
  const offered = Object.entries(methods).filter(
    ([one]) => (one !== 'keep' || present) && (one !== 'ssh' || type === 'git'),
  );
  const isWritten = method !== 'keep' && method !== 'secret';
  return (
    <>
      <NativeSelect
        label="Login"
        description={method === 'keep' ? `It is in the Secret ${present?.name}, and is never shown.` : undefined}
        data={offered.map(([value, label]) => ({ value, label }))}
        value={method}
        onChange={({ target }) => onChange({ ...draft, method: target.value as LoginDraft['method'] })}
      />
      {method === 'basic' && (
        <SimpleGrid cols={{ base: 1, xs: 2 }}>
          <TextInput label="User name" required {...bound('username')} />
          <PasswordInput label="Password" required {...bound('password')} />
        </SimpleGrid>
      )}
      {method === 'token' && <PasswordInput label="Token" required {...bound('token')} />}
      {method === 'ssh' && (
        <>
          <Textarea label="Private key" required rows={3} {...bound('sshKey')} />
          <Textarea label="Known hosts" rows={2} {...bound('knownHosts')} />
        </>
      )}
      {method === 'secret' && (
        <TextInput
          label="Secret"
          description="In the repository's namespace: a login, a token, a Docker config or S3 keys."
          required
          {...bound('secretName')}
        />
      )}
      {isWritten && method !== 'ssh' && (
        <Textarea
          label="CA certificate"
          placeholder="Only for a server with an authority of its own"
          rows={draft.caCertificate ? 4 : 1}
          {...bound('caCertificate')}
        />
      )}
      {isWritten && isShared && (method !== 'none' || draft.caCertificate) && (
        <TextInput
          label="Share the login with"
          description="Only these namespaces can install its charts. Whoever may write a Release there can get at the login."
          placeholder="shop, team-*"
          {...bound('shareWith')}
        />
      )}
    </>
  );
}
