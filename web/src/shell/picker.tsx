import { Combobox, Group, Text, UnstyledButton, useCombobox } from '@mantine/core';
import { type ReactNode, useEffect, useState } from 'react';
import { Icon, type IconName } from '../ui/index.ts';
import classes from './shell.module.css';

export interface Choice {
  value: string;
  label: string;
  aside?: ReactNode;
  choose(): void;
}

interface Props {
  label: string;
  icon: IconName;
  current: string;
  /** How the button shows `current`. */
  shown?: ReactNode;
  placeholder: string;
  choicesFor(search: string): Choice[];
  footer?: ReactNode;
  onToggle?(open: boolean): void;
}

/** A button that opens a list to search. */
export function Picker({ label, icon, current, shown = current, placeholder, choicesFor, footer, onToggle }: Props) {
  const [search, setSearch] = useState('');
  const combobox = useCombobox({
    onDropdownOpen() {
      combobox.focusSearchInput();
      onToggle?.(true);
    },
    onDropdownClose(source) {
      if (source === 'keyboard') combobox.focusTarget();
      setSearch('');
      onToggle?.(false);
    },
  });
  const choices = combobox.dropdownOpened ? choicesFor(search.trim()) : [];
  const { selectFirstOption } = combobox;
  const first = choices[0]?.value;
  useEffect(() => {
    if (first !== undefined) selectFirstOption();
  }, [first, selectFirstOption]);

  function submit(value: string) {
    combobox.closeDropdown();
    // At once, and not after a timer as Mantine does: a dialog that the choice opens notes where to give the focus back.
    combobox.targetRef.current?.focus();
    choices.find((choice) => choice.value === value)?.choose();
  }

  return (
    <Combobox
      store={combobox}
      onOptionSubmit={submit}
      width={320}
      position="bottom-start"
      shadow="md"
      keepMounted={false}
      withinPortal={false}
    >
      <Combobox.Target withAriaAttributes={false} targetType="button">
        <UnstyledButton
          className={classes.picker}
          onClick={() => combobox.toggleDropdown()}
          aria-label={`${label}: ${current}`}
          aria-haspopup="listbox"
          aria-expanded={combobox.dropdownOpened}
        >
          <Icon name={icon} size={18} />
          <span className={classes.pickerText}>
            <small>{label}</small>
            <b>{shown}</b>
          </span>
          <Icon name="chevronDown" size={14} />
        </UnstyledButton>
      </Combobox.Target>
      <Combobox.Dropdown maw="calc(100vw - 1rem)">
        <Combobox.Search
          value={search}
          onChange={(event) => setSearch(event.currentTarget.value)}
          onKeyDown={({ key }) => key === 'Tab' && combobox.closeDropdown()}
          placeholder={placeholder}
          aria-label={placeholder}
        />
        <Combobox.Options className={classes.choices} aria-label={label}>
          {choices.map((choice) => (
            <Combobox.Option key={choice.value} value={choice.value}>
              <Group gap="xs" wrap="nowrap" justify="space-between">
                <Text
                  size="sm"
                  miw={0}
                  style={{ overflowWrap: 'anywhere' }}
                  fw={choice.label === current ? 650 : undefined}
                >
                  {choice.label}
                </Text>
                {choice.aside}
              </Group>
            </Combobox.Option>
          ))}
        </Combobox.Options>
        {choices.length === 0 && <Combobox.Empty>Nothing matches</Combobox.Empty>}
        {footer && (
          <Combobox.Footer fz="xs" c="dimmed">
            {footer}
          </Combobox.Footer>
        )}
      </Combobox.Dropdown>
    </Combobox>
  );
}
