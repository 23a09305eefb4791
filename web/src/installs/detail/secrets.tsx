import { Button, Code, Group, Stack, Text } from '@mantine/core';
import type { SecretEntry } from '../../../../src/server/installs/wire.ts';
import { ErrorState, Icon } from '../../ui/index.ts';
import classes from './detail.module.css';
import { Copy, Panel } from './parts.tsx';
import { useInstall } from './use-install.ts';
import { useRevealed } from './use-revealed.ts';

const mostSecrets = 8;

/** The connection details and the install's own Secrets. The server sends no value until it is asked for. */
export function Secrets() {
  const { overview, contents } = useInstall();
  const { secret, vault, keys = [] } = overview.connection ?? {};
  const own = contents?.resources.filter(({ key, depth }) => key.startsWith('/Secret/') && depth === 0) ?? [];
  return (
    <>
      {overview.connection && (
        <Panel title="Connection details">
          {secret && <Secret {...secret} hint={keys.join(', ')} />}
          {vault && <Text className={classes.entry}>Published to Vault, at {vault}</Text>}
        </Panel>
      )}
      {own.length > 0 && (
        <Panel title="Secrets">
          {own.slice(0, mostSecrets).map(({ key, namespace, name, summary }) => (
            <Secret key={key} namespace={namespace} name={name} hint={summary} />
          ))}
          {own.length > mostSecrets && (
            <Text className={classes.entry} c="dimmed" size="xs">
              and {own.length - mostSecrets} more, among the resources
            </Text>
          )}
        </Panel>
      )}
    </>
  );
}

export function Changed() {
  return (
    <Text role="status" size="sm" fw={600}>
      This has changed since you revealed it, and is hidden again.
    </Text>
  );
}

export function Secret({ namespace, name, hint }: { namespace: string; name: string; hint?: string }) {
  const { path } = useInstall();
  const key = `/Secret/${namespace}/${name}`;
  const { data, error, isLoading, isShown, hasChanged, toggle } = useRevealed<SecretEntry[]>(path('secret', { key }));
  return (
    <Stack className={classes.entry} gap="xs">
      <Group justify="space-between" wrap="nowrap">
        <div>
          <Text size="sm" fw={600}>
            {name}
          </Text>
          <Text size="xs" c="dimmed">
            {hint}
          </Text>
        </div>
        <Button
          variant="default"
          size="compact-xs"
          h={26}
          flex="none"
          loading={isLoading}
          leftSection={<Icon name={isShown ? 'lock' : 'eye'} size={13} />}
          aria-label={`${isShown ? 'Hide' : 'Reveal'} ${name}`}
          onClick={toggle}
        >
          {isShown ? 'Hide' : 'Reveal'}
        </Button>
      </Group>
      {error && <ErrorState error={error} />}
      {hasChanged && <Changed />}
      {data?.map(({ key, value, binary }) => (
        <div key={key}>
          <Group justify="space-between" wrap="nowrap">
            <Text size="xs" c="dimmed">
              {key}
              {binary && ' (base64)'}
            </Text>
            <Copy value={value} what={key} />
          </Group>
          <Code block style={{ whiteSpace: 'pre-wrap' }}>
            {value}
          </Code>
        </div>
      ))}
    </Stack>
  );
}
