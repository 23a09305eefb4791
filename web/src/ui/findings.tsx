import { Alert, Checkbox, List, Stack } from '@mantine/core';
import { type ReactNode, useEffect, useRef } from 'react';
import type { Review } from '../../../src/server/installs/wire.ts';
import { type Action, type useConsent, useFailure } from '../api/index.ts';
import { Icon } from './icon.tsx';
import { ErrorState } from './states.tsx';
import { sentence } from './text.ts';

type Consent = ReturnType<typeof useConsent>;

/** Whether the server would accept the change as it stands. */
export function isConfirmable(review: Review | undefined, toDataLoss: Consent): boolean {
  return review?.obstacles.length === 0 && (review.dataLoss.length === 0 || toDataLoss.checked);
}

interface Props {
  review: Review;
  /** The headline of an obstacle. */
  refusal: string;
  toDataLoss: Consent;
  onRetry(): unknown;
}

/** What has to be read before a review's changes: what stands in the way, what is lost, and what to take note of. */
export function Findings({ review: { obstacles, dataLoss, warnings }, refusal, toDataLoss, onRetry }: Props) {
  return (
    <>
      <Obstacles obstacles={obstacles} title={refusal} onRetry={onRetry} />
      {dataLoss.length > 0 && (
        <ConsentBox color="red" title="This deletes data" label="Delete this data for good" consent={toDataLoss}>
          <List size="sm" style={{ overflowWrap: 'anywhere' }}>
            {dataLoss.map((holder) => (
              <List.Item key={holder}>{holder}</List.Item>
            ))}
          </List>
        </ConsentBox>
      )}
      {warnings.map((warning) => (
        <Alert key={warning} color="yellow" py="sm" icon={<Icon name="alert" size={20} />}>
          {sentence(warning)}
        </Alert>
      ))}
    </>
  );
}

export function Obstacles(props: Pick<Review, 'obstacles'> & { title: string; onRetry(): unknown }) {
  const { obstacles, title, onRetry } = props;
  return obstacles.map((obstacle) => (
    <ErrorState key={obstacle.message} error={obstacle} title={title} onRetry={onRetry} />
  ));
}

/**
 * Why a reviewed change was refused, for above the review, which may be a new one by now. It takes the focus, so that it
 * is in sight, and another press of Enter confirms nothing unread.
 */
export function Refusal({ of, title }: { of: Pick<Action, 'error' | 'outlets'> | undefined; title?: string }) {
  const error = useFailure(of);
  const notice = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (error) notice.current?.focus();
  }, [error]);
  if (!error) return null;
  return (
    <div ref={notice} tabIndex={-1} style={{ outline: 'none', scrollMarginTop: 80 }}>
      <ErrorState error={error} title={title} />
    </div>
  );
}

interface ConsentProps {
  color: 'red' | 'yellow';
  title: string;
  label: string;
  consent: Consent;
  children?: ReactNode;
}

export function ConsentBox({ color, title, label, consent, children }: ConsentProps) {
  return (
    <Alert color={color} title={title} icon={<Icon name="alert" size={20} />}>
      <Stack gap="xs">
        {children}
        <Checkbox label={label} {...consent} />
      </Stack>
    </Alert>
  );
}
