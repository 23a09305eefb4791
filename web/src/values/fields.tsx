import { ActionIcon, Badge, Box, Button, Group, Input, Text, UnstyledButton } from '@mantine/core';
import { useRef, useState } from 'react';
import type { FormField, Json, JsonPath, ValuesProblem } from '../../../src/server/values/wire.ts';
import { Icon } from '../ui/index.ts';
import { Control } from './controls.tsx';
import { countOf, type FieldProps, useField } from './editing.ts';
import { isMapping, isSame, pathText } from './json.ts';
import classes from './values.module.css';

/** More than this many fields are not shown until they are asked for. */
const pageSize = 100;

export function Fields({ fields, path }: { fields: readonly FormField[]; path: JsonPath }) {
  const [shown, setShown] = useState(pageSize);
  const startOpen = countOf(fields) <= 24;
  return (
    <>
      {fields.slice(0, shown).map((field) => (
        <Field key={field.key} field={field} path={[...path, field.key]} startOpen={startOpen && path.length < 2} />
      ))}
      {fields.length > shown && (
        <Button variant="subtle" size="xs" onClick={() => setShown(shown + pageSize)}>
          Show more of the {fields.length} fields
        </Button>
      )}
    </>
  );
}

function Field({ field, path, startOpen }: FieldProps & { startOpen: boolean }) {
  const { value, unfinished } = useField(path);
  if (unfinished !== undefined) return <Leaf field={field} path={path} />;
  if (field.control === 'group' && (value == null || isMapping(value))) {
    return <FieldGroup field={field} path={path} startOpen={startOpen} />;
  }
  if (field.item && (value == null || Array.isArray(value)))
    return <FieldList field={field} item={field.item} path={path} />;
  return <Leaf field={field} path={path} />;
}

function labelOf({ title, key, deprecated }: FormField, path: JsonPath): string {
  const last = path.at(-1);
  if (typeof last === 'number') return `${path.at(-2)} ${last + 1}`;
  return `${title || key}${deprecated ? ' (deprecated)' : ''}`;
}

function errorOf(problems: readonly ValuesProblem[], path: JsonPath): string | undefined {
  const sentences = problems.map(({ path: at, message }) => `${pathText(at.slice(path.length)) || 'This'} ${message}`);
  return sentences.join('; ') || undefined;
}

function Reset({ path }: { path: JsonPath }) {
  const { own, unfinished, unset } = useField(path);
  if ((own === undefined && unfinished === undefined) || path.some((step) => typeof step === 'number')) return null;
  return (
    <Button
      className={classes.reset}
      variant="subtle"
      size="compact-xs"
      aria-label={`Reset ${pathText(path)}`}
      onClick={unset}
    >
      Reset
    </Button>
  );
}

function Leaf({ field, path }: FieldProps) {
  const { own, value, fallback, stored, unfinished, problems, set, unset, mistype } = useField(path);
  const input = {
    label: labelOf(field, path),
    description: field.description,
    error: errorOf(problems, path),
    withAsterisk: field.required,
  };
  const isItem = typeof path.at(-1) === 'number';
  const isChanged = own !== undefined && !isSame(own, fallback) && !path.some((step) => typeof step === 'number');
  return (
    <div className={classes.field} data-changed={isChanged || undefined}>
      {/* Emptying an item's input does not take the item out of its list. */}
      <Control
        {...{ field, value, fallback, stored, unfinished, set, mistype, input }}
        unset={isItem ? () => set(blankOf(field)) : unset}
      />
      <Reset path={path} />
    </div>
  );
}

function FieldGroup({ field, path, startOpen }: FieldProps & { startOpen: boolean }) {
  const { own, problems, isFiltered } = useField(path);
  const [chosen, setChosen] = useState<boolean>();
  const { fields = [], description, required } = field;
  const hasNews = own !== undefined || problems.length > 0;
  const [hadNews, setHadNews] = useState(hasNews);
  // It does not close under the hands of someone who has just taken their last change back.
  if (hasNews && !hadNews) setHadNews(true);
  const isOpen = chosen ?? (startOpen || isFiltered || hadNews || Boolean(required));
  const unplaced = problems.filter((problem) => !fields.some(({ key }) => key === problem.path[path.length]));
  return (
    <div>
      <UnstyledButton className={classes.disclosure} aria-expanded={isOpen} onClick={() => setChosen(!isOpen)}>
        <Icon name={isOpen ? 'chevronDown' : 'chevronRight'} size={14} />
        {labelOf(field, path)}
        {!isOpen && own !== undefined && (
          <Badge size="xs" color="yellow">
            changed
          </Badge>
        )}
        {!isOpen && problems.length > 0 && (
          <Badge size="xs" color="red">
            has problems
          </Badge>
        )}
      </UnstyledButton>
      {isOpen && (
        <fieldset className={`${classes.fields} ${classes.members}`} aria-label={pathText(path)}>
          {description && (
            <Text size="xs" c="dimmed" pl={12}>
              {description}
            </Text>
          )}
          {unplaced.length > 0 && (
            <Input.Error pl={12} mt={4}>
              {errorOf(unplaced, path)}
            </Input.Error>
          )}
          <Fields fields={fields} path={path} />
        </fieldset>
      )}
    </div>
  );
}

function FieldList({ field, item, path }: FieldProps & { item: FormField }) {
  const { own, value, problems, append, removeAt } = useField(path);
  const items = Array.isArray(value) ? value : [];
  const label = labelOf(field, path);
  const add = useRef<HTMLButtonElement>(null);
  const error = errorOf(
    problems.filter((problem) => problem.path.length === path.length),
    path,
  );
  return (
    <fieldset
      className={`${classes.fields} ${classes.field}`}
      aria-label={pathText(path)}
      data-changed={own !== undefined || undefined}
    >
      <Input.Wrapper
        label={label}
        labelElement="div"
        description={field.description}
        error={error}
        withAsterisk={field.required}
      >
        {[...items.keys()].map((index) => (
          <Group key={index} gap={4} wrap="nowrap" align="flex-start">
            <Box flex={1} miw={0}>
              <Field field={item} path={[...path, index]} startOpen />
            </Box>
            <ActionIcon
              variant="subtle"
              color="gray"
              mt={4}
              aria-label={`Remove ${label} ${index + 1}`}
              onClick={() => {
                // The last item takes its button along, and the keyboard's place with that.
                if (index === items.length - 1) add.current?.focus();
                removeAt(index);
              }}
            >
              <Icon name="trash" />
            </ActionIcon>
          </Group>
        ))}
        <Box my={6}>
          <Button
            ref={add}
            variant="default"
            size="compact-sm"
            leftSection={<Icon name="plus" size={14} />}
            aria-label={`Add to ${label}`}
            onClick={() => append(blankOf(item), items.length)}
          >
            Add
          </Button>
        </Box>
      </Input.Wrapper>
      <Reset path={path} />
    </fieldset>
  );
}

function blankOf({ control, suggestion, choices }: FormField): Json {
  const blanks = {
    group: {},
    list: [],
    switch: false,
    choice: choices?.[0],
    number: 0,
    text: '',
    password: '',
    yaml: null,
  };
  return suggestion ?? blanks[control] ?? null;
}
