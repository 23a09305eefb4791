import { ActionIcon, Button, Menu } from '@mantine/core';
import { useRef, useState } from 'react';
import { Link } from 'react-router';
import { useSession } from '../../api/index.ts';
import { Icon } from '../../ui/index.ts';
import { pageOfInstall } from '../vocabulary.tsx';
import { DeleteDialog } from './delete.tsx';
import { PendingDialog } from './pending.tsx';
import { RollbackDialog } from './rollback.tsx';
import { isChangedElsewhere, isControlled, isEnding, useChange, useInstall } from './use-install.ts';

/** What can be done to the install. What RBAC would refuse is shown, and disabled. */
export function Actions() {
  const { overview, cluster, may } = useInstall();
  const { carvel, helm } = useSession();
  const [dialog, setDialog] = useState<'rollback' | 'delete' | 'pending'>();
  const menu = useRef<HTMLButtonElement>(null);
  const [reconcile, pause] = [useChange('reconcile'), useChange('pause')];
  const { kind, revision = 0, latest } = overview;
  // `revision` is the last that succeeded, and an upgrade that fails has a later one.
  const hasEarlier = Math.max(revision, latest?.revision ?? 0) > 1;
  if (isChangedElsewhere(overview)) return null;
  const isLive = !isEnding(overview);
  const isRun = isLive && isControlled(overview);
  const isUpgradable = overview.catalogKind
    ? isLive && { carvel, helm }[overview.catalogKind]
    : isRun && { packageInstall: carvel, release: helm, clusterRelease: helm }[kind as string];
  const refusal = may && !may.change ? 'You may not change this install' : undefined;
  const guarded = { disabled: !may?.change, title: refusal };
  const close = () => setDialog(undefined);
  return (
    <>
      {isUpgradable &&
        (may?.change ? (
          <Button
            component={Link}
            to={pageOfInstall(cluster, overview, 'upgrade')}
            leftSection={<Icon name="upgrade" />}
          >
            Upgrade
          </Button>
        ) : (
          <Button {...guarded} leftSection={<Icon name="upgrade" />}>
            Upgrade
          </Button>
        ))}
      {isLive && kind !== 'helm' && hasEarlier && (
        <Button
          {...guarded}
          variant="default"
          leftSection={<Icon name="rollback" />}
          onClick={() => setDialog('rollback')}
        >
          Roll back
        </Button>
      )}
      <Menu position="bottom-end" width={200} withInitialFocusPlaceholder={false}>
        <Menu.Target>
          <ActionIcon
            ref={menu}
            variant="default"
            size={36}
            aria-label="More actions"
            loading={reconcile.isPending || pause.isPending}
          >
            <Icon name="more" size={22} />
          </ActionIcon>
        </Menu.Target>
        <Menu.Dropdown>
          {isRun && (
            <Menu.Item
              leftSection={<Icon name="eye" />}
              onClick={() => {
                menu.current?.focus();
                setDialog('pending');
              }}
            >
              Pending changes
            </Menu.Item>
          )}
          {isRun && !overview.paused && (
            <>
              <Menu.Item {...guarded} leftSection={<Icon name="refresh" />} onClick={() => reconcile.mutate()}>
                Reconcile now
              </Menu.Item>
              <Menu.Item {...guarded} leftSection={<Icon name="pause" />} onClick={() => pause.mutate()}>
                Pause
              </Menu.Item>
            </>
          )}
          <Menu.Item
            color="red"
            disabled={!may?.delete}
            title={may && !may.delete ? 'You may not delete this install' : undefined}
            leftSection={<Icon name="trash" />}
            onClick={() => {
              // The item is gone by the time that the dialog closes.
              menu.current?.focus();
              setDialog('delete');
            }}
          >
            Delete
          </Menu.Item>
        </Menu.Dropdown>
      </Menu>
      {dialog === 'rollback' && <RollbackDialog onClose={close} />}
      {dialog === 'pending' && <PendingDialog onClose={close} />}
      {dialog === 'delete' && <DeleteDialog onClose={close} />}
    </>
  );
}
