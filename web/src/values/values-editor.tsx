import { Alert, Box, Button, Stack, Tabs, Text } from '@mantine/core';
import { useDeferredValue, useMemo, useState } from 'react';
import type { RevealedValues, ValuesForm, ValuesProblem } from '../../../src/server/values/wire.ts';
import { SearchBox } from '../ui/index.ts';
import type { Mark } from './code-mirror.tsx';
import { countOf, type Editing, EditingContext, searched } from './editing.ts';
import { afterMistyping, afterRemoving, afterSetting, type ValuesEntry } from './entry.ts';
import { Fields } from './fields.tsx';
import { withRevealed } from './hidden.ts';
import { ProblemList, sentenceOf } from './problem-list.tsx';
import classes from './values.module.css';
import { rangesIn, readValues } from './values-text.ts';
import { YamlEditor } from './yaml-editor.tsx';

interface Props {
  form: ValuesForm;
  entry: ValuesEntry;
  /** The text that the form was opened with. */
  storedText: string;
  revealed: RevealedValues | undefined;
  problems: readonly ValuesProblem[];
  onChange(entry: ValuesEntry): void;
}

/** A form and a YAML editor, side by side, on the same text. */
export function ValuesEditor(props: Props) {
  const { form, entry, revealed, onChange, problems } = props;
  const { text } = entry;
  const marks = useMemo(() => marksOf(problems, text), [problems, text]);
  const panels = { stored: revealed?.text, defaults: form.defaultsText };
  const [chosen, choose] = useState<string | null>();
  const [wasRevealed, setWasRevealed] = useState(false);
  if (wasRevealed !== Boolean(panels.stored)) {
    setWasRevealed(!wasRevealed);
    choose(wasRevealed ? 'own' : 'stored');
  }
  const tab = (chosen === 'stored' || chosen === 'defaults') && panels[chosen] ? chosen : 'own';
  return (
    <div className={classes.panes}>
      {form.fields.length > 0 && <FormPane {...props} />}
      <Tabs value={tab} onChange={choose} className={classes.source} keepMounted={false}>
        <Tabs.List mb="xs">
          <Tabs.Tab value="own">Your values</Tabs.Tab>
          {panels.stored && <Tabs.Tab value="stored">Stored</Tabs.Tab>}
          {panels.defaults && <Tabs.Tab value="defaults">Defaults</Tabs.Tab>}
        </Tabs.List>
        <Tabs.Panel value="own">
          <YamlEditor
            label="Your values, as YAML"
            placeholder="# Only what differs from the defaults is stored."
            {...{ text, marks }}
            onChange={(text) => onChange({ ...entry, text })}
          />
          <Text size="xs" c="dimmed" mt="xs">
            Tab indents. Escape, then Tab, leaves the editor.
          </Text>
        </Tabs.Panel>
        <Tabs.Panel value="stored">
          <YamlEditor label="The values as they are stored" text={panels.stored ?? ''} />
        </Tabs.Panel>
        <Tabs.Panel value="defaults">
          <YamlEditor label="The default values" text={form.defaultsText} />
        </Tabs.Panel>
        <ProblemList {...{ entry, problems, onChange }} />
      </Tabs>
    </div>
  );
}

const obstacles = {
  syntax: 'The form waits until the YAML is a valid map again.',
  structure: 'The form cannot edit YAML that has aliases or several documents. Edit the YAML itself.',
};

function FormPane({ form: { fields, defaults }, entry, storedText, revealed, onChange, problems }: Props) {
  const [query, setQuery] = useState('');
  const words = useDeferredValue(query.trim().toLowerCase());
  const found = useMemo(() => (words ? searched(fields, words) : fields), [fields, words]);
  const reading = useMemo(() => readValues(entry.text), [entry.text]);
  const stored = useMemo(() => readValues(storedText).values ?? {}, [storedText]);
  // YAML is broken for a moment whenever a key is typed. The form goes on showing what was last readable.
  const [values, setValues] = useState({});
  if (reading.values && reading.values !== values) setValues(reading.values);

  const editing: Editing = {
    values: withRevealed(values, revealed),
    defaults: withRevealed(defaults, revealed),
    stored: withRevealed(stored, revealed),
    problems,
    unfinished: entry.unfinished,
    isFiltered: words !== '' && countOf(found) <= 150,
    set: (path, value) => onChange(afterSetting(entry, path, value, defaults)),
    unset: (path) => onChange(afterRemoving(entry, path, defaults)),
    mistype: (unfinished) => onChange(afterMistyping(entry, unfinished)),
  };
  return (
    <Stack gap="xs" miw={0}>
      {countOf(fields) > 12 && (
        <SearchBox
          label="Find a field"
          value={query}
          onChange={setQuery}
          onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
        />
      )}
      <fieldset className={classes.fields} aria-label="Values" disabled={Boolean(reading.obstacle)}>
        <EditingContext value={editing}>
          <Fields key={`${Boolean(revealed)} ${words}`} fields={found} path={[]} />
        </EditingContext>
      </fieldset>
      {found.length === 0 && (
        <Box>
          <Text size="sm" c="dimmed">
            No field has these words. The YAML takes any key.
          </Text>
          <Button variant="subtle" size="xs" onClick={() => setQuery('')}>
            Show all fields
          </Button>
        </Box>
      )}
      {reading.obstacle && (
        <Alert color="yellow" py="xs" pos="sticky" bottom={80} bg="var(--mantine-color-body)" variant="outline">
          {obstacles[reading.obstacle]}
        </Alert>
      )}
    </Stack>
  );
}

function marksOf(problems: readonly ValuesProblem[], text: string): Mark[] {
  if (problems.length === 0) return [];
  const rangeOf = rangesIn(text);
  const lineRange = (line: number) => {
    const lines = text.split('\n');
    const from = lines.slice(0, line - 1).reduce((sum, { length }) => sum + length + 1, 0);
    return [from, from + (lines[line - 1]?.length ?? 0)] as const;
  };
  return problems.flatMap((problem) => {
    const range = problem.line ? lineRange(problem.line) : rangeOf(problem.path);
    return range ? { from: range[0], to: range[1], message: sentenceOf(problem) } : [];
  });
}
