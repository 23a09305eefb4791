import { Button, Group, Stack, Text } from '@mantine/core';
import type { Overview, ValuesSource } from '../../../../src/server/installs/wire.ts';
import { useApi } from '../../api/index.ts';
import { EmptyState, ErrorState, Icon, Loaded } from '../../ui/index.ts';
import classes from './detail.module.css';
import { Copy, Panel, unkept } from './parts.tsx';
import { Changed } from './secrets.tsx';
import { isControlled, useInstall } from './use-install.ts';
import { useRevealed } from './use-revealed.ts';

export function ValuesTab() {
  const { path, overview } = useInstall();
  const at = [overview.revision, overview.heldAt].join();
  const outline = useApi<ValuesSource[]>(path('values', { at }), unkept);
  const whole = useRevealed<ValuesSource[]>(path('values', { reveal: true, at }));
  const reveal = whole.isShown;
  return (
    <Loaded from={outline}>
      {(sources) =>
        sources.length === 0 ? (
          <EmptyState icon="edit" title="No values are set">
            {overview.kind === 'cli' ? 'It was deployed from manifests.' : 'It runs with the defaults.'}
          </EmptyState>
        ) : (
          <Stack>
            <Group justify="space-between">
              <Text size="sm" c="dimmed">
                {captionOf(overview, sources)}
              </Text>
              {sources.some(({ secret }) => secret) && (
                <Button
                  variant="default"
                  size="xs"
                  loading={whole.isLoading}
                  leftSection={<Icon name={reveal ? 'lock' : 'eye'} size={14} />}
                  onClick={whole.toggle}
                >
                  {reveal ? 'Hide values' : 'Reveal values'}
                </Button>
              )}
            </Group>
            {whole.error && <ErrorState error={whole.error} />}
            {whole.hasChanged && <Changed />}
            {(whole.data ?? sources).map(({ name, text, isSetAside }, index) => (
              <Panel
                key={`${index} ${name}`}
                title={isSetAside ? `Not in use during the hold: ${name}` : name}
                aside={text && <Copy value={text} what={name} />}
              >
                {text === undefined ? (
                  <Text className={classes.entry} size="sm" c="dimmed">
                    These lie in a Secret, and are not read until you ask.
                  </Text>
                ) : (
                  <pre className={`${classes.entry} ${classes.text}`}>{text || '# empty'}</pre>
                )}
              </Panel>
            ))}
          </Stack>
        )
      }
    </Loaded>
  );
}

function captionOf(overview: Overview, sources: readonly ValuesSource[]): string {
  const { heldAt, state } = overview;
  if (heldAt) return `A rollback holds it at revision ${heldAt}, with the values of that time.`;
  const order = sources.length > 1 ? '; the later wins' : '';
  const mayLag = isControlled(overview) && (state !== 'ready' || overview.rollingBackTo);
  return `What is set beyond the defaults${order}.${mayLag ? ' Its spec asks for these, and they may not run yet.' : ''}`;
}
