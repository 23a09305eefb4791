import { Anchor, List } from '@mantine/core';
import type { ValuesProblem } from '../../../src/server/values/wire.ts';
import { afterDiscarding, type ValuesEntry } from './entry.ts';
import { pathText } from './json.ts';

interface Props {
  entry: ValuesEntry;
  problems: readonly ValuesProblem[];
  onChange(entry: ValuesEntry): void;
}

const mostShown = 5;

export function sentenceOf({ path, message, line }: ValuesProblem): string {
  return line ? `Line ${line}: ${message}` : `${pathText(path) || 'The values'} ${message}`;
}

/** All that is wrong, also in fields that are folded away or that this version lacks. */
export function ProblemList({ entry, problems, onChange }: Props) {
  const way = (label: string, next: ValuesEntry) => (
    <Anchor component="button" type="button" inherit c="inherit" underline="always" onClick={() => onChange(next)}>
      {label}
    </Anchor>
  );
  const rows = [
    ...entry.unfinished.map((one) => ({
      sentence: sentenceOf(one),
      way: way('Discard what I typed', afterDiscarding(entry, one.path)),
    })),
    ...problems.map((problem) => ({
      sentence: sentenceOf(problem),
      way: problem.doubt && way('It is meant so', { ...entry, meant: [...entry.meant, problem] }),
    })),
  ];
  return (
    <div role="status" tabIndex={-1} data-invalid={rows.length > 0 || undefined} style={{ scrollMargin: '7rem' }}>
      {rows.length > 0 && (
        <List
          size="xs"
          mt="xs"
          c="var(--mantine-color-error)"
          listStyleType="none"
          p={0}
          style={{ overflowWrap: 'anywhere' }}
        >
          {rows.slice(0, mostShown).map(({ sentence, way }) => (
            <List.Item key={sentence}>
              {sentence}. {way}
            </List.Item>
          ))}
          {rows.length > mostShown && <List.Item>and {rows.length - mostShown} more</List.Item>}
        </List>
      )}
    </div>
  );
}
