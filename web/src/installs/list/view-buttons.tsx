import { Button, Group } from '@mantine/core';

interface Props {
  /** The first shows everything, and stands in for an id that is not among them. */
  views: readonly { id: string; label: string; count: number }[];
  chosen: string;
  onChoose(id: string): void;
}

/** A list's filters, each with how much it would show. */
export function ViewButtons({ views, chosen, onChoose }: Props) {
  const pressed = views.find(({ id }) => id === chosen) ?? views[0];
  return (
    <Group gap={4} role="group" aria-label="Show">
      {views.map((view) => (
        <Button
          key={view.id}
          size="compact-sm"
          h={32}
          fw={500}
          variant={view === pressed ? 'light' : 'subtle'}
          color={view === pressed ? undefined : 'gray'}
          aria-pressed={view === pressed}
          onClick={() => onChoose(view.id)}
        >
          {view.label}&nbsp;<b>{view.count.toLocaleString('en')}</b>
        </Button>
      ))}
    </Group>
  );
}
