import { Alert, Text } from '@mantine/core';
import { createContext, type ReactNode, use } from 'react';
import type { Outage } from '../../../src/server/wire.ts';
import { Icon } from './icon.tsx';
import { sentence } from './text.ts';

const OutageContext = createContext<Outage | undefined>(undefined);

/** What keeps the data around this part of the page from being live. */
export const useOutage = () => use(OutageContext);

/** While there is an outage, each `HealthBadge` within loses its colour and says that it is old. It draws nothing itself. */
export function OldData({ outage, children }: { outage: Outage | null | undefined; children: ReactNode }) {
  const outer = useOutage();
  return <OutageContext value={outage ?? outer}>{children}</OutageContext>;
}

/** A time of day, with the date unless that is today. */
export function Clock({ time }: { time: string }) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return (
    <time dateTime={time}>
      {date.toLocaleString([], { dateStyle: isToday ? undefined : 'medium', timeStyle: 'medium' })}
    </time>
  );
}

/** Stands above old data, and says why and since when. */
export function OutageNotice({ outage }: { outage: Outage | null | undefined }) {
  if (!outage) return null;
  const title = (
    <span>
      Not live since <Clock time={outage.since} />
    </span>
  );
  return (
    <Alert color="yellow" title={title} icon={<Icon name="clock" size={20} />}>
      <Text size="sm" style={{ overflowWrap: 'anywhere' }}>
        {sentence(outage.cause)}
      </Text>
      <Text size="sm">This page shows what it last knew, and goes on trying.</Text>
    </Alert>
  );
}
