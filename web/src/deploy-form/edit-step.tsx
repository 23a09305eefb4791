import { Button, Group, Stack, Text } from '@mantine/core';
import { useEffect, useEffectEvent, useMemo, useRef, useState } from 'react';
import type { DeployContext, Subject } from '../../../src/server/deploy-form/wire.ts';
import type { RevealedValues } from '../../../src/server/values/wire.ts';
import { useScope } from '../api/index.ts';
import { useRevealed } from '../installs/detail/use-revealed.ts';
import { counted, ErrorState, Icon, LoadingState } from '../ui/index.ts';
import { mustBeMended, standingProblems } from '../values/entry.ts';
import { ValuesEditor } from '../values/values-editor.tsx';
import { type Draft, isDirect } from './draft.ts';
import { ActionBar, Section } from './section.tsx';
import { Settings } from './settings.tsx';
import { useChecks } from './use-checks.ts';

/** Reads the context again. */
export interface Refresh {
  isFetching: boolean;
  refetch(): unknown;
}

interface Props {
  subject: Subject;
  context: DeployContext;
  refresh: Refresh;
  draft: Draft;
  change(part: Partial<Draft>): void;
  onReview(): void;
}

const directHints = {
  helm: 'The chart is deployed with your own rights, and no controller looks after it. That would take a Release, which the role strake-release-edit allows.',
  carvel:
    'The package is deployed with your own rights, and no controller looks after it. That would take a service account with the rights that it needs.',
};

export function EditStep({ subject, context, refresh, draft, change, onReview }: Props) {
  const { api, namespace } = useScope();
  const [isSubmitted, setSubmitted] = useState(false);
  const [wasHeld, setHeld] = useState(false);
  const checks = useChecks(subject, context, draft, isSubmitted);
  const { asked, check, form, constraintError, nameError } = checks;
  const problems = useMemo(() => standingProblems(draft.values, check.data ?? []), [draft.values, check.data]);
  const isHeld = Boolean(nameError || constraintError) || mustBeMended(draft.values, problems);
  const count = problems.length + draft.values.unfinished.length;
  const reveal = useRevealed<RevealedValues>(api(['deploy', 'stored'], { namespace, ...subject }));

  // Review waits for the verdict on the very last key that was typed.
  const element = useRef<HTMLFormElement>(null);
  const isAnswered = isSubmitted && !checks.isFetching && !refresh.isFetching;
  const goOn = useEffectEvent(() => {
    setSubmitted(false);
    setHeld(isHeld);
    if (!isHeld) return onReview();
    element.current?.querySelector<HTMLElement>('[aria-invalid=true]:enabled, [data-invalid][role=status]')?.focus();
  });
  useEffect(() => {
    if (isAnswered) goOn();
  }, [isAnswered]);

  const { otherValues = [], hasHiddenValues, values: storedText = '' } = context.installed ?? {};
  const hints = [
    form?.schemaless &&
      form.fields.length > 0 &&
      'There is no schema, so the fields and their types follow the defaults.',
    form?.schemaless && form.fields.length === 0 && 'There is no schema to make a form from.',
    otherValues.length > 0 &&
      `It also has values from ${otherValues.join(', ')}. They stay, and count as defaults here.`,
  ];
  return (
    <form
      ref={element}
      onSubmit={(event) => {
        event.preventDefault();
        setSubmitted(true);
        checks.askAgain();
        if (context.installed) refresh.refetch();
      }}
    >
      <Stack>
        <Section title="Settings" hint={isDirect(draft, context) && directHints[context.package.kind]}>
          <Settings
            {...{ context, draft, change, constraintError, nameError }}
            resolved={asked.isPlaceholderData ? undefined : asked.data?.version}
          />
        </Section>
        <Section title="Values" hint={hints.filter(Boolean).join(' ')}>
          <Stack>
            {hasHiddenValues && (
              <Group justify="space-between" gap="xs">
                <Text size="sm" c="dimmed" flex="1 1 16rem">
                  {reveal.isShown
                    ? 'The values from Secrets are shown, in their fields and as they are stored.'
                    : `Values from Secrets ${reveal.hasChanged ? 'have changed, and are hidden again' : 'are hidden'}. Each is kept unless you replace it or take it out.`}
                </Text>
                <Button
                  variant="default"
                  size="xs"
                  loading={reveal.isLoading}
                  leftSection={<Icon name={reveal.isShown ? 'lock' : 'eye'} size={14} />}
                  onClick={reveal.toggle}
                >
                  {reveal.isShown ? 'Hide values' : 'Reveal values'}
                </Button>
              </Group>
            )}
            {reveal.error && <ErrorState error={reveal.error} />}
            {asked.error && !constraintError && <ErrorState error={asked.error} onRetry={asked.refetch} />}
            {form?.unreadable && (
              <ErrorState title="There is no form, but YAML will do" error={form.unreadable} onRetry={asked.refetch} />
            )}
            {check.error && (
              <ErrorState title="The values cannot be checked" error={check.error} onRetry={check.refetch} />
            )}
            {form ? (
              <ValuesEditor
                {...{ form, problems, storedText }}
                entry={draft.values}
                revealed={reveal.data}
                onChange={(values) => change({ values })}
              />
            ) : (
              !asked.error && <LoadingState label="Loading the form" />
            )}
          </Stack>
        </Section>
        <ActionBar
          status={
            wasHeld && isHeld
              ? 'Mend what is marked, and review again.'
              : count > 0
                ? `The values have ${counted(count, 'problem')}.`
                : 'Nothing is changed before you have reviewed it.'
          }
        >
          <Button type="submit" loading={isSubmitted}>
            Review
          </Button>
        </ActionBar>
      </Stack>
    </form>
  );
}
