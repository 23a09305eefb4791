import { ActionIcon, Menu, Text, useComputedColorScheme, useMantineColorScheme } from '@mantine/core';
import { useNavigate } from 'react-router';
import { type Scope, useAction, useSession } from '../api/index.ts';
import { changeSession } from '../api/session.ts';
import { Icon } from '../ui/index.ts';
import { useClusterFacts } from './place.ts';
import { usePlaces } from './remembered.ts';

export function SchemeToggle() {
  // Mantine would switch transitions off with a style element that has no nonce.
  const { setColorScheme } = useMantineColorScheme({ keepTransitions: true });
  const next = useComputedColorScheme('light', { getInitialValueInEffect: false }) === 'dark' ? 'light' : 'dark';
  return (
    <ActionIcon
      variant="subtle"
      color="gray"
      size="lg"
      aria-label={`Use the ${next} theme`}
      onClick={() => setColorScheme(next)}
    >
      <Icon name={next === 'dark' ? 'moon' : 'sun'} size={18} />
    </ActionIcon>
  );
}

export function UserMenu({ scope }: { scope: Scope }) {
  const open = useSession().clusters.filter(({ signedIn }) => signedIn);
  const user = useClusterFacts(scope).data?.user;
  const { forget } = usePlaces();
  const navigate = useNavigate();
  const { cluster } = scope;
  const leaveCluster = useAction(() => changeSession('forget', { cluster }));
  const signOut = useAction(async () => {
    await changeSession('logout');
    await navigate('/');
    forget();
  });
  const hasOwnToken = open.length > 1 && open.some(({ name, login }) => name === cluster && login === 'token');

  return (
    <Menu position="bottom-end" shadow="md" width={280} withInitialFocusPlaceholder={false} closeOnItemClick={false}>
      <Menu.Target>
        <ActionIcon variant="light" size="lg" radius="xl" aria-label="Account">
          <Icon name="user" size={18} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>
        {user && (
          <Menu.Label style={{ overflowWrap: 'anywhere' }}>
            Signed in to {cluster} as
            <Text size="sm" fw={600} c="bright">
              {user}
            </Text>
          </Menu.Label>
        )}
        {hasOwnToken && (
          <Menu.Item leftSection={<Icon name="close" />} onClick={() => leaveCluster.mutate()}>
            Sign out of {cluster} only
          </Menu.Item>
        )}
        <Menu.Item leftSection={<Icon name="signOut" />} onClick={() => signOut.mutate()}>
          Sign out
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
