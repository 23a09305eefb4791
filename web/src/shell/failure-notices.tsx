import { Affix, Paper, Stack } from '@mantine/core';
import { dismissFailure, useUnshownFailures } from '../api/unshown-failures.ts';
import { ErrorState } from '../ui/index.ts';

/** Each stays until it is closed, above any dialog. */
export function FailureNotices() {
  const failures = useUnshownFailures();
  if (failures.length === 0) return null;
  return (
    <Affix position={{ bottom: 16, right: 16 }} zIndex={400} w="min(28rem, 100vw - 2rem)">
      <Stack gap="xs" mah="70vh" style={{ overflowY: 'auto' }}>
        {failures.map((failure) => (
          <Paper key={failure.message} withBorder shadow="lg">
            <ErrorState error={failure} onClose={() => dismissFailure(failure)} />
          </Paper>
        ))}
      </Stack>
    </Affix>
  );
}
