import { Badge, type BadgeProps } from '@mantine/core';
import { Icon } from './icon.tsx';
import { useOutage } from './old-data.tsx';

export const healthLooks = {
  ready: { color: 'green', icon: 'check', label: 'Ready' },
  waiting: { color: 'blue', icon: 'clock', label: 'In progress' },
  failed: { color: 'red', icon: 'alert', label: 'Failed' },
  warning: { color: 'yellow', icon: 'alert', label: 'Needs attention' },
  paused: { color: 'yellow', icon: 'pause', label: 'Paused' },
  deleting: { color: 'gray', icon: 'trash', label: 'Deleting' },
  unknown: { color: 'gray', icon: 'more', label: 'Unknown' },
} as const;

export type HealthState = keyof typeof healthLooks;

/** A state in colour, shape and words. `children` replace the words. */
export function HealthBadge({ state, children, ...props }: BadgeProps & { state: HealthState }) {
  const { color, icon, label } = healthLooks[state];
  if (useOutage()) {
    return (
      <Badge leftSection={<Icon name="clock" size={12} />} flex="none" {...props} variant="default" c="dimmed">
        {children ?? label} (old)
      </Badge>
    );
  }
  return (
    <Badge color={color} leftSection={<Icon name={icon} size={12} />} flex="none" {...props}>
      {children ?? label}
    </Badge>
  );
}
