import { Button, Code, Text } from '@mantine/core';
import { Link } from 'react-router';
import type { InstallRow } from '../../../../src/server/installs/wire.ts';
import { Banner } from './parts.tsx';

/** Stands in for the actions that an app of a stack does not have here. */
export function StackNotice({ stack: { name, target, needs } }: { stack: NonNullable<InstallRow['stack']> }) {
  return (
    <Banner
      color="sea"
      icon="stack"
      title={`An app of the stack ${name}${target ? `, on its target ${target}` : ''}`}
      actions={
        <Button component={Link} to={`/fleet?${new URLSearchParams({ stack: name })}`} variant="default" size="xs">
          See the stack
        </Button>
      }
    >
      <Text size="sm">
        It is changed through the stack's file. To upgrade it, go back to a version or delete it, edit that file and run{' '}
        <Code>strake stack deploy{target && ` --target ${target}`}</Code>.
        {needs.length > 0 && ` It needs ${new Intl.ListFormat('en').format(needs)}.`}
      </Text>
    </Banner>
  );
}
