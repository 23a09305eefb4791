import { annotations, type PackageInstallStatus } from '../../../api/index.ts';

interface News {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

/** The Events that a new status calls for. */
export function* newsIn(now: PackageInstallStatus, before: PackageInstallStatus = {}): Generator<News> {
  const normal = (reason: string, message: string): News => ({ type: 'Normal', reason, message });
  const { version, pendingUpgrade, rollback, failure, progress } = now;
  const [condition, earlier] = [now, before].map(({ conditions }) => conditions?.[0]?.type);
  if (rollback && rollback.revision !== before.rollback?.revision) {
    yield normal('RolledBack', `revision ${rollback.revision} is held until spec.rollback is removed`);
  } else if (version && version !== before.version) {
    yield normal('VersionChosen', before.version ? `${version} takes the place of ${before.version}` : version);
  }
  if (pendingUpgrade && pendingUpgrade.id !== before.pendingUpgrade?.id) {
    yield normal('UpgradePending', `to approve, annotate with ${annotations.approved}=${pendingUpgrade.id}`);
  }
  const [wait] = progress?.waitingFor ?? [];
  if (wait && wait.cause !== before.progress?.waitingFor?.[0]?.cause)
    yield normal('Waiting', `${wait.resource}: ${wait.cause}`);
  if (condition === 'ReconcileSucceeded' && earlier !== condition) yield normal(condition, `${version} is installed`);
  if (condition && failure && failure.message !== before.failure?.message) {
    yield { type: 'Warning', reason: condition, message: failure.message };
  }
}
