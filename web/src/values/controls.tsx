// The inputs for single values.
import { NativeSelect, PasswordInput, Switch, Textarea, TextInput } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import type { FormField, Json } from '../../../src/server/values/wire.ts';
import { isPlaceholder } from './hidden.ts';
import { isSame } from './json.ts';
import { formatValue, parseNumber, parseValue } from './values-text.ts';

export interface ControlProps {
  field: FormField;
  value: Json | undefined;
  /** What holds when the value is taken out. */
  fallback: Json | undefined;
  /** What the form was opened with. */
  stored: Json | undefined;
  /** What was typed and is no value yet. */
  unfinished: string | undefined;
  set(value: Json): void;
  unset(): void;
  mistype(typed: string, message: string): void;
  input: { label: string; description?: ReactNode; error?: string; withAsterisk?: boolean };
}

function shown(value: Json | undefined): string {
  if (value == null || isPlaceholder(value)) return '';
  return typeof value === 'string' ? value : formatValue(value);
}

const hiddenHint = 'Hidden, and kept. Type to replace it';

/** The placeholder that an input has stood for. Emptied, it goes back to that: a slip of a key loses no password. */
function useHidden({ value, stored }: ControlProps): string | undefined {
  const [hidden, setHidden] = useState([value, stored].find(isPlaceholder));
  if (isPlaceholder(value) && value !== hidden) setHidden(value);
  return hidden;
}

/** A value that its field's control cannot hold, such as a map where text is expected, is shown as YAML. */
export function Control(props: ControlProps) {
  const { field, value } = props;
  const { control } = field;
  if (props.unfinished !== undefined) return <Snippet {...props} />;
  if (control === 'choice') return <Choice {...props} />;
  if (control === 'switch' && (value == null || typeof value === 'boolean')) return <Toggle {...props} />;
  if (value !== null && typeof value === 'object') return <Snippet {...props} />;
  if (control === 'number') return <Numeric {...props} />;
  return control === 'text' || control === 'password' ? <Words {...props} /> : <Snippet {...props} />;
}

function Toggle({ field, value, set, input: { withAsterisk: _, ...input } }: ControlProps) {
  const checked = (value ?? field.suggestion) === true;
  return (
    <Switch
      {...input}
      pr="4rem"
      checked={checked}
      onChange={() => set(!checked)}
      styles={{ label: { fontWeight: 600 } }}
    />
  );
}

function Choice({ field: { choices = [] }, value, set, input }: ControlProps) {
  const index = choices.findIndex((choice) => isSame(choice, value));
  const options = choices.map((choice, at) => ({ value: String(at), label: shown(choice) || formatValue(choice) }));
  const other =
    index < 0
      ? [{ value: '-1', label: isPlaceholder(value) ? 'Hidden, and kept' : shown(value) || 'Not set', disabled: true }]
      : [];
  return (
    <NativeSelect
      {...input}
      data={[...other, ...options]}
      value={String(index)}
      onChange={({ target }) => set(choices[Number(target.value)] ?? null)}
    />
  );
}

function Words(props: ControlProps) {
  const { field, value, fallback, set, unset, input } = props;
  const hidden = useHidden(props);
  const common = {
    ...input,
    value: shown(value),
    placeholder: isPlaceholder(value) ? hiddenHint : shown(field.suggestion),
    spellCheck: false,
    onChange: ({ target }: { target: { value: string } }) =>
      target.value === '' && !hidden && fallback == null ? unset() : set(target.value || (hidden ?? '')),
  };
  if (field.control === 'password' && !common.value.includes('\n')) {
    const toggle = { 'aria-label': `Show ${input.label}`, tabIndex: 0 };
    return <PasswordInput {...common} autoComplete="new-password" visibilityToggleButtonProps={toggle} />;
  }
  // Not an input, which would drop the line ends of a pasted certificate.
  return <Textarea {...common} rows={Math.min(common.value.split('\n').length, 10)} />;
}

/** While it has the focus, an input shows what was typed, and not what that has become: `1.` is on its way to `1.5`. */
function Numeric(props: ControlProps) {
  const { field, value, fallback, set, unset, input } = props;
  const hidden = useHidden(props);
  const [typed, setTyped] = useState<string>();
  return (
    <TextInput
      {...input}
      inputMode="decimal"
      value={typed ?? shown(value)}
      placeholder={isPlaceholder(value) ? hiddenHint : shown(fallback ?? field.suggestion)}
      onChange={({ target: { value: text } }) => {
        setTyped(text);
        if (text.trim()) set(parseNumber(text) ?? text);
        else if (hidden) set(hidden);
        else unset();
      }}
      onBlur={() => setTyped(undefined)}
    />
  );
}

function Snippet({ field, value, unfinished, set, unset, mistype, input }: ControlProps) {
  const [typed, setTyped] = useState<string>();
  const text = unfinished ?? typed ?? (value == null ? '' : formatValue(value));
  return (
    <Textarea
      {...input}
      value={text}
      placeholder={shown(field.suggestion) || 'Not set; takes any YAML'}
      rows={Math.min(text.split('\n').length, 12)}
      spellCheck={false}
      styles={{ input: { fontFamily: 'var(--mantine-font-family-monospace)', fontSize: '0.8125rem' } }}
      onChange={({ target }) => {
        setTyped(target.value);
        const parsed = parseValue(target.value);
        if ('problem' in parsed) mistype(target.value, parsed.problem);
        else if (parsed.value === undefined) unset();
        else set(parsed.value);
      }}
      onBlur={() => setTyped(undefined)}
    />
  );
}
