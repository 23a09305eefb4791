import { ActionIcon, Drawer } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { useQuery } from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
import { Outlet, ScrollRestoration, useLocation, useNavigation } from 'react-router';
import { sessionQuery } from '../api/session.ts';
import { useUserKey } from '../api/user.ts';
import { Doorway, LoginPage } from '../login/login-page.tsx';
import { ErrorState, Icon, rescueFocus } from '../ui/index.ts';
import { ClusterPicker } from './cluster-picker.tsx';
import { FailureNotices } from './failure-notices.tsx';
import { NamespacePicker } from './namespace-picker.tsx';
import { Navigation } from './navigation.tsx';
import { usePlace } from './place.ts';
import classes from './shell.module.css';
import { SchemeToggle, UserMenu } from './user-menu.tsx';

/** The login page, or the frame around every other. */
export function Shell() {
  // Asking now and then renews an OIDC login before it runs out, and brings news of clusters.
  const {
    data: session,
    error,
    refetch,
  } = useQuery({
    ...sessionQuery,
    refetchInterval: ({ state }) => (state.error || state.data?.unrenewed ? 3000 : 20_000),
  });
  const user = useUserKey();
  if (session) return session.signedIn ? <Frame key={user} /> : <LoginPage session={session} />;
  return (
    error && (
      <Doorway title="The dashboard cannot start">
        <ErrorState error={error} onRetry={refetch} />
      </Doorway>
    )
  );
}

function Frame() {
  const scope = usePlace();
  const [menuOpen, menu] = useDisclosure();
  const loading = useNavigation().state !== 'idle';
  const { pathname } = useLocation();

  // A link that led here may have gone with its page, and the keyboard would then start again from the top.
  const firstPath = useRef(pathname);
  useEffect(() => {
    if (pathname !== firstPath.current) rescueFocus();
  }, [pathname]);

  return (
    <div className={classes.frame}>
      <a className={classes.skip} href="#content">
        Skip to the content
      </a>
      <div className={classes.side}>
        <Navigation scope={scope} />
      </div>
      <Drawer.Root opened={menuOpen} onClose={menu.close} size={260}>
        <Drawer.Overlay />
        <Drawer.Content aria-label="Menu">
          <Navigation scope={scope} onNavigate={menu.close} />
        </Drawer.Content>
      </Drawer.Root>
      <header className={classes.header} data-loading={loading || undefined}>
        <ActionIcon hiddenFrom="md" variant="subtle" color="gray" size="lg" aria-label="Menu" onClick={menu.open}>
          <Icon name="menu" size={20} />
        </ActionIcon>
        <ClusterPicker scope={scope} />
        <NamespacePicker scope={scope} />
        <div className={classes.account}>
          <SchemeToggle />
          <UserMenu scope={scope} />
        </div>
      </header>
      <main id="content" tabIndex={-1} className={classes.main}>
        <Outlet />
      </main>
      <FailureNotices />
      {/* Every address that is typed or opened from outside has the same key. */}
      <ScrollRestoration getKey={({ key, pathname }) => (key === 'default' ? pathname : key)} />
    </div>
  );
}
