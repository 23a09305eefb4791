import { ActionIcon, Box, CopyButton, Group, List, Paper, Stack, Text, ThemeIcon, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { Icon, type IconName } from '../../ui/index.ts';
import classes from './detail.module.css';

/** A card with a heading, whose children draw their own line above them. */
export function Panel({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <Paper component="section" aria-label={title} withBorder style={{ overflow: 'hidden' }}>
      <Group justify="space-between" gap="xs" px="md" py={6} mih={44}>
        <Title order={2} fz="sm" style={{ overflowWrap: 'anywhere' }}>
          {title}
        </Title>
        {aside}
      </Group>
      {children}
    </Paper>
  );
}

interface BannerProps {
  color: 'red' | 'blue' | 'yellow' | 'sea';
  icon: IconName;
  title: string;
  actions?: ReactNode;
  children?: ReactNode;
}

/** What has to be read before the rest of the page. */
export function Banner({ color, icon, title, actions, children }: BannerProps) {
  return (
    <Box
      component="section"
      aria-label={title}
      className={classes.banner}
      style={{ '--tone': `var(--mantine-color-${color}-5)` }}
    >
      <Group align="flex-start" gap="sm" wrap="nowrap">
        <ThemeIcon color={color} radius="xl" size={30} visibleFrom="xs">
          <Icon name={icon} />
        </ThemeIcon>
        <Stack gap={6} flex={1} miw={0}>
          <Group justify="space-between" gap="xs" mih={30}>
            <Title order={2} fz="md" flex="1 1 16rem">
              {title}
            </Title>
            {actions && <Group gap="xs">{actions}</Group>}
          </Group>
          {children}
        </Stack>
      </Group>
    </Box>
  );
}

export function Copy({ value, what }: { value: string; what: string }) {
  return (
    <CopyButton value={value}>
      {({ copied, copy }) => (
        <ActionIcon
          variant="subtle"
          color="gray"
          size="sm"
          onClick={copy}
          aria-label={copied ? 'Copied' : `Copy ${what}`}
        >
          <Icon name={copied ? 'check' : 'copy'} size={14} />
        </ActionIcon>
      )}
    </CopyButton>
  );
}

export function Points({ title, items }: { title: string; items: readonly string[] | undefined }) {
  if (!items?.length) return null;
  return (
    <div>
      <Text size="sm" fw={600}>
        {title}
      </Text>
      <List size="sm">
        {items.map((item) => (
          <List.Item key={item}>{item}</List.Item>
        ))}
      </List>
    </div>
  );
}

/** The rights that a change gives to the install's service account. */
export function Grants({ rights }: { rights: readonly string[] | undefined }) {
  return <Points title="Its service account gets these rights" items={rights} />;
}

/** For `useApi`: what came out of a Secret is forgotten when it is no longer shown. */
export const unkept = { gcTime: 0, staleTime: 0, refetchOnWindowFocus: false } as const;
