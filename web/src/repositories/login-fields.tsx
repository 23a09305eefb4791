import {
  Alert,
  Button,
  Checkbox,
  NativeSelect,
  PasswordInput,
  SimpleGrid,
  Text,
  Textarea,
  TextInput,
} from '@mantine/core';
import type { RepositoryInstall, RepositorySettings, StoredRepository } from '../../../src/server/repositories/wire.ts';
import { type LoginDraft, type LoginField, leftOutBy, methods, shownIn } from './login-draft.ts';

interface Props {
  draft: LoginDraft;
  onChange(draft: LoginDraft): void;
  form: RepositorySettings;
  stored?: StoredRepository;
  /** Set where installs in other namespaces would have to fetch with it: the Releases among those that there are. */
  sharers?: RepositoryInstall[];
}

export function LoginFields({ draft, onChange, form, stored, sharers }: Props) {
  const { method } = draft;
  const present = stored?.secret;
  const bound = (field: LoginField) => ({
    value: shownIn(draft, stored, field),
    spellCheck: false,
    autoComplete: ['password', 'token', 'secretAccessKey'].includes(field) ? 'new-password' : 'off',
    onChange: ({ target }: { target: { value: string } }) => onChange({ ...draft, [field]: target.value }),
  });
  const fits: Record<string, boolean> = {
    keep: Boolean(present),
    ssh: form.type === 'git',
    s3: form.type === 'helm' && form.url.startsWith('s3://'),
  };
  const offered = Object.entries(methods).filter(([one]) => one === method || (fits[one] ?? true));
  const isUnreadable = method === 'keep' && !stored?.login;
  const hasAuthority = method === 'keep' ? present?.own && !isUnreadable : method !== 'ssh' && method !== 'secret';
  const hasCredentials = method === 'keep' ? stored?.hasCredentials : method !== 'none';
  // Packages get only a login that was typed here.
  const isTyped = method === 'keep' ? present?.own : method !== 'secret';
  const isShareable = hasCredentials && (form.type === 'helm' || isTyped);
  return (
    <>
      <NativeSelect
        label="Login"
        description={
          method === 'keep' &&
          `It is in the Secret ${present?.name}, ${isUnreadable ? 'which is missing or not yours to read' : 'and is never shown'}.`
        }
        data={offered.map(([value, { name }]) => ({ value, label: name }))}
        value={method}
        onChange={({ target }) => onChange({ ...draft, method: target.value as LoginDraft['method'] })}
      />
      {method === 'keep' && (draft.moves || form.url !== stored?.settings.url) && (
        <Checkbox
          label="Send the present login to the new address"
          description="Without this, it goes to no other server than before."
          checked={Boolean(draft.moves)}
          onChange={() => onChange({ ...draft, moves: !draft.moves })}
        />
      )}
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
      {method === 's3' && (
        <SimpleGrid cols={{ base: 1, xs: 2 }}>
          <TextInput label="Access key ID" required {...bound('accessKeyId')} />
          <PasswordInput label="Secret access key" required {...bound('secretAccessKey')} />
          <TextInput label="Region" placeholder="us-east-1" {...bound('region')} />
          <TextInput label="Endpoint" placeholder="Only if it is not Amazon's" {...bound('endpoint')} />
        </SimpleGrid>
      )}
      {method === 'secret' && (
        <TextInput
          label="Secret"
          description="In the repository's namespace: a login, a token, a Docker config or S3 keys."
          required
          spellCheck={false}
          autoComplete="off"
          value={draft.secretName ?? ''}
          onChange={({ target }) => onChange({ ...draft, secretName: target.value })}
        />
      )}
      {hasAuthority && (
        <Textarea
          label="CA certificate"
          placeholder="Only for a private authority"
          rows={shownIn(draft, stored, 'caCertificate') ? 3 : 1}
          {...bound('caCertificate')}
        />
      )}
      {sharers && isShareable && (
        <Sharing
          purpose={
            form.type === 'helm' ? 'have Releases of its charts' : 'fetch its packages from this registry with it'
          }
          patterns={shownIn(draft, stored, 'shareWith')}
          onChange={(shareWith) => onChange({ ...draft, shareWith })}
          // A Secret that exists keeps its own sharing, which is not known here, unless another is typed.
          isKnown={method !== 'secret' || draft.shareWith !== undefined}
          sharers={sharers}
        />
      )}
    </>
  );
}

interface SharingProps {
  /** What the login lets a namespace do. */
  purpose: string;
  patterns: string;
  onChange(patterns: string): void;
  isKnown: boolean;
  sharers: RepositoryInstall[];
}

function Sharing({ purpose, patterns, onChange, isKnown, sharers }: SharingProps) {
  const leftOut = isKnown
    ? leftOutBy(
        patterns,
        sharers.map(({ namespace }) => namespace),
      )
    : [];
  return (
    <>
      <TextInput
        label="Share the login with"
        description={`Only these namespaces can ${purpose}. Names or patterns, as in shop, team-*.`}
        placeholder={isKnown ? 'No namespace' : 'Those that the Secret is shared with now'}
        spellCheck={false}
        autoComplete="off"
        value={patterns}
        onChange={({ target }) => onChange(target.value)}
      />
      {leftOut.length > 0 && (
        <Alert color="yellow" py="xs" style={{ overflowWrap: 'anywhere' }}>
          <Text size="sm">
            The Releases in {leftOut.join(', ')} will have no login, and cannot be changed or upgraded.
          </Text>
          <Button
            mt="xs"
            size="xs"
            variant="default"
            onClick={() => onChange([patterns.trim(), ...leftOut].filter(Boolean).join(', '))}
          >
            Share it with them
          </Button>
        </Alert>
      )}
    </>
  );
}
