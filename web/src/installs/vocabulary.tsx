import { Badge, type BadgeProps } from '@mantine/core';
import { useInterval } from '@mantine/hooks';
import { useState } from 'react';
import type { InstallKind, InstallRef, InstallRow, InstallState } from '../../../src/server/installs/wire.ts';
import { scopeOf } from '../api/index.ts';
import { HealthBadge, type HealthState, Icon } from '../ui/index.ts';

export const kindNames: Record<InstallKind, { one: string; many: string }> = {
  packageInstall: { one: 'Package', many: 'PackageInstalls' },
  app: { one: 'App', many: 'Apps' },
  release: { one: 'Chart', many: 'Releases' },
  clusterRelease: { one: 'Chart, cluster-wide', many: 'cluster-scoped Releases' },
  cli: { one: 'Command line', many: 'apps deployed from the command line' },
  helm: { one: 'Plain Helm', many: 'plain Helm releases' },
  record: { one: 'Run from elsewhere', many: 'records of Apps and Releases that are elsewhere' },
};

const deployedOnce = { carvel: 'Package, deployed once', helm: 'Chart, deployed once' };

export function kindNameOf({ kind, catalogKind, stack }: InstallRow): string {
  if (stack) return `Stack ${stack.name}`;
  return catalogKind ? deployedOnce[catalogKind] : kindNames[kind].one;
}

const states: Record<InstallState, [look: HealthState, label: string]> = {
  ready: ['ready', 'Ready'],
  deployed: ['unknown', 'Deployed'],
  progressing: ['waiting', 'In progress'],
  unhealthy: ['failed', 'Not ready'],
  failed: ['failed', 'Failed'],
  paused: ['paused', 'Paused'],
  deleting: ['deleting', 'Deleting'],
  stuck: ['failed', 'Deletion stuck'],
};

export const lookOfState = (state: InstallState) => states[state];

export const isTroubled = ({ state }: Pick<InstallRow, 'state'>) => states[state][0] === 'failed';

export function StateBadge({ state, paused, ...props }: BadgeProps & Pick<InstallRow, 'state' | 'paused'>) {
  const [look, label] = states[state];
  return (
    <HealthBadge state={look} {...props}>
      {label}
      {paused && state === 'unhealthy' && ', paused'}
    </HealthBadge>
  );
}

/** What stands between the version that runs and the newest one. */
export function VersionBadge({ row: { upgrade, heldAt, rollingBackTo }, ...props }: BadgeProps & { row: InstallRow }) {
  const hold = heldAt ? 'Rolled back' : rollingBackTo && 'Rollback asked for';
  if (!hold && !upgrade) return null;
  return (
    <Badge
      color={hold || upgrade?.awaitsApproval ? 'yellow' : 'sea'}
      leftSection={<Icon name={hold ? 'rollback' : 'upgrade'} size={12} />}
      {...props}
    >
      {hold || `${upgrade?.version} ${upgrade?.awaitsApproval ? 'awaits approval' : 'available'}`}
    </Badge>
  );
}

export function pageOfInstall(cluster: string, { kind, namespace, name }: InstallRef, ...below: string[]): string {
  return scopeOf(cluster, namespace).page('installs', kind, name, ...below);
}

const units = [
  [365 * 86_400, 'y'],
  [86_400, 'd'],
  [3600, 'h'],
  [60, 'm'],
] as const;

/** How long ago, kept up to date. */
export function Age({ since, suffix = '' }: { since: string | undefined; suffix?: string }) {
  const [, tick] = useState(0);
  useInterval(() => tick(Date.now()), 20_000, { autoInvoke: true });
  const time = Date.parse(since ?? '');
  if (Number.isNaN(time)) return null;
  const seconds = (Date.now() - time) / 1000;
  const unit = units.find(([length]) => seconds >= length);
  return (
    <time dateTime={since} title={since}>
      {unit ? `${Math.floor(seconds / unit[0])}${unit[1]}${suffix}` : 'just now'}
    </time>
  );
}
