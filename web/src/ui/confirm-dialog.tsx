import { Button, Group, Modal, type ModalProps, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Action } from '../api/index.ts';
import { Refusal } from './findings.tsx';
import { ActionFailure } from './states.tsx';
import { useFocusBack } from './use-focus-back.ts';

interface Props extends Pick<ModalProps, 'onClose' | 'size' | 'closeOnClickOutside'> {
  title: string;
  children: ReactNode;
  /** The verb on the button. */
  confirm: string;
  onConfirm(): void;
  /** The result of `useAction`: the dialog shows that it is under way, and how it failed. */
  action?: Pick<Action, 'isPending' | 'error' | 'outlets'>;
  danger?: boolean;
  disabled?: boolean;
}

/** Open for as long as it is rendered. */
export function ConfirmDialog({ children, confirm, onConfirm, action, danger, disabled, ...modal }: Props) {
  useFocusBack();
  const isStale = action?.error?.code === 'stale';
  return (
    <Modal opened {...modal} styles={{ title: { fontWeight: 650 } }}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          // React passes an event from a portal on to the form around it.
          event.stopPropagation();
          if (!disabled) onConfirm();
        }}
      >
        <Stack>
          {isStale && <Refusal of={action} />}
          {children}
          {!isStale && <ActionFailure of={action} />}
          <Group justify="flex-end" gap="xs">
            <Button variant="default" onClick={modal.onClose}>
              Cancel
            </Button>
            <Button type="submit" color={danger ? 'red' : undefined} loading={action?.isPending} disabled={disabled}>
              {confirm}
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}
