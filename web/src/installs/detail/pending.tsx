import { Modal, Stack, Text } from '@mantine/core';
import type { PendingChanges } from '../../../../src/server/deploy-form/wire.ts';
import { scopeOf, useApi } from '../../api/index.ts';
import { Loaded, ResourceChanges } from '../../ui/index.ts';
import { Points, unkept } from './parts.tsx';
import { useInstall } from './use-install.ts';

/** What `strake diff -a` shows. */
export function PendingDialog({ onClose }: { onClose(): void }) {
  const { overview, cluster } = useInstall();
  const { kind, namespace, name } = overview;
  const path = scopeOf(cluster, namespace).api(['deploy', 'pending'], { kind, namespace, name });
  const pending = useApi<PendingChanges>(path, unkept);
  return (
    <Modal opened size="xl" title={`What the next run of ${name} would change`} onClose={onClose}>
      <Loaded from={pending}>
        {({ changes, unchanged, warnings }) => (
          <Stack>
            <Points title="Take note" items={warnings} />
            {changes.length > 0 ? (
              <ResourceChanges changes={changes} unchanged={unchanged} />
            ) : (
              <Text size="sm">Nothing: the cluster holds what its spec comes to.</Text>
            )}
          </Stack>
        )}
      </Loaded>
    </Modal>
  );
}
