import {
  Alert,
  Button,
  Code,
  Group,
  Paper,
  Skeleton,
  Stack,
  Text,
  ThemeIcon,
  Title,
  VisuallyHidden,
} from '@mantine/core';
import type { ReactNode } from 'react';
import type { Outage, Problem } from '../../../src/server/wire.ts';
import { type Action, useFailure } from '../api/index.ts';
import { advice } from './advice.ts';
import { Icon, type IconName } from './icon.tsx';
import { OldData, OutageNotice, useOutage } from './old-data.tsx';
import { sentence } from './text.ts';

interface EmptyProps {
  icon?: IconName;
  title: string;
  children?: ReactNode;
  /** What to do about it. */
  actions?: ReactNode;
}

export function EmptyState({ icon = 'package', title, children, actions }: EmptyProps) {
  return (
    <Paper withBorder px="lg" py={56}>
      <Stack align="center" gap="xs" ta="center" maw={520} mx="auto">
        <ThemeIcon variant="light" size={52} radius="xl">
          <Icon name={icon} size={26} />
        </ThemeIcon>
        <Title order={2}>{title}</Title>
        <Text component="div" c="dimmed" size="sm">
          {children}
        </Text>
        {actions && (
          <Group mt="xs" justify="center">
            {actions}
          </Group>
        )}
      </Stack>
    </Paper>
  );
}

export function LoadingState({ label = 'Loading', rows = 4 }: { label?: string; rows?: number }) {
  const fading = Array.from({ length: rows }, (_, row) => 1 - row / rows);
  return (
    <Stack role="status" gap="xs">
      <VisuallyHidden>{label}</VisuallyHidden>
      {fading.map((opacity) => (
        <Skeleton key={opacity} height={48} opacity={opacity} />
      ))}
    </Stack>
  );
}

const headlines: Partial<Record<Problem['code'], string>> = {
  forbidden: 'You are not allowed to do this',
  unauthorized: 'You are not signed in',
  'not-found': 'Not found',
  unavailable: 'No answer',
  invalid: 'Something is not valid',
  stale: 'This needs a new review',
};

interface ErrorProps {
  error: Pick<Problem, 'message'> & Partial<Problem>;
  title?: string;
  onRetry?(): unknown;
  onClose?(): void;
}

/** What happened, where, and the ways on. */
export function ErrorState({ error, title, onRetry, onClose }: ErrorProps) {
  const { code = 'internal', message, at, details = [], waysOn = [] } = error;
  const place = at && [at.file, at.line, at.column].filter((part) => part !== undefined).join(':');
  return (
    <Alert
      color="red"
      title={title ?? headlines[code] ?? 'That did not work'}
      icon={<Icon name="alert" size={20} />}
      withCloseButton={Boolean(onClose)}
      closeButtonLabel="Close"
      onClose={onClose}
    >
      <Stack gap="xs" align="flex-start" style={{ overflowWrap: 'anywhere' }}>
        <Text size="sm">{place ? `${place}: ${message}` : sentence(message)}</Text>
        {details.length > 0 && (
          <Code block w="100%" style={{ whiteSpace: 'pre-wrap' }}>
            {details.join('\n')}
          </Code>
        )}
        {waysOn.map((way) => (
          <Text key={way} size="sm">
            → {advice(way)}
          </Text>
        ))}
        {onRetry && (
          <Button variant="default" size="xs" onClick={() => onRetry()}>
            Try again
          </Button>
        )}
      </Stack>
    </Alert>
  );
}

/** Shows an action's failure here, and so not in the corner of the window. */
export function ActionFailure({ of, title }: { of: Pick<Action, 'error' | 'outlets'> | undefined; title?: string }) {
  const error = useFailure(of);
  return error ? <ErrorState error={error} title={title} /> : null;
}

interface LoadedProps<Data> {
  /** The result of `useApi` or `useStream`. */
  from: { data: Data | undefined; error: ErrorProps['error'] | null | undefined; outage?: Outage; refetch(): unknown };
  /** For data that can itself say that it is old. */
  outageOf?(data: Data): Outage | null | undefined;
  children(data: Data): ReactNode;
}

/** Loading or an error, then the content. Content that could not be renewed stays, and is marked as old. */
export function Loaded<Data>({ from, outageOf, children }: LoadedProps<Data>) {
  const { data, error, refetch } = from;
  const outage = data === undefined ? undefined : (outageOf?.(data) ?? from.outage);
  const isAnnounced = useOutage() !== undefined;
  return (
    <Stack>
      {error && !outage && <ErrorState error={error} onRetry={refetch} />}
      {!isAnnounced && <OutageNotice outage={outage} />}
      <OldData outage={outage}>{data === undefined ? !error && <LoadingState /> : children(data)}</OldData>
    </Stack>
  );
}
