import { Button, Progress, Stack, Text } from '@mantine/core';
import { useState } from 'react';
import type { Cause, Overview } from '../../../../src/server/installs/wire.ts';
import { advice, counted, sentence } from '../../ui/index.ts';
import { Age, isTroubled } from '../vocabulary.tsx';
import { StuckActions } from './delete.tsx';
import classes from './detail.module.css';
import { Banner } from './parts.tsx';
import { type Install, useInstall, useTab } from './use-install.ts';

/** One for each object: what is seen now, or else what the controller found where this user cannot look. */
function causesOf({ overview: { reported }, contents }: Install): Cause[] {
  const { causes: seen = [], gaps } = contents ?? {};
  const faults = [...seen, ...(gaps?.length === 0 ? [] : reported)].filter(({ faulty }) => faulty);
  const all = [...faults, ...[...seen, ...reported].filter(({ faulty }) => !faulty)];
  return all.filter((cause, index) => all.findIndex(({ resource }) => resource === cause.resource) === index);
}

/** Why the install is not ready: what has gone wrong, or else what it waits for. */
export function Causes() {
  const install = useInstall();
  const { failure, state, cause } = install.overview;
  const causes = causesOf(install);
  const faults = causes.filter(({ faulty }) => faulty);
  const isSymptom = faults.length > 0 && (failure?.code === 'unhealthy' || failure?.code === 'timeout');
  const wrong = [...(failure && !isSymptom ? [failure] : []), ...faults];
  const waits = causes.filter((cause) => !faults.includes(cause));
  if (wrong.length > 0) return <Faults faults={wrong} isStuck={state === 'stuck'} />;
  if (isTroubled({ state }) && cause)
    return <Faults faults={[{ message: cause, faulty: true }]} isStuck={state === 'stuck'} />;
  if (state === 'progressing' || state === 'deleting' || waits.length > 0)
    return <Waits overview={install.overview} waits={waits} />;
  return cause ? <Banner color="sea" icon="alert" title={sentence(cause)} /> : null;
}

function Faults({ faults: [first, ...others], isStuck }: { faults: Cause[]; isStuck: boolean }) {
  const { open } = useTab();
  const [showsAll, setShowsAll] = useState(false);
  if (!first) return null;
  const { log } = first;
  const toLog = log && (
    <Button variant="default" size="xs" onClick={() => open('logs', { pod: log.pod })}>
      Open the log
    </Button>
  );
  return (
    <Banner color="red" icon="alert" title={wordsOf(first).headline} actions={toLog}>
      <Evidence cause={first} />
      {isStuck && <StuckActions />}
      {showsAll &&
        others.map((cause) => (
          <Stack key={cause.resource} gap={4} mt="xs">
            <Text size="sm" fw={600}>
              {wordsOf(cause).headline}
            </Text>
            <Evidence cause={cause} />
          </Stack>
        ))}
      {others.length > 0 && (
        <Button variant="default" size="xs" mr="auto" aria-expanded={showsAll} onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? 'Show less' : `Show ${counted(others.length, 'more problem')}`}
        </Button>
      )}
    </Banner>
  );
}

/** A headline says what is wrong. Where it is wrong goes below. */
function wordsOf({ resource, message, details = [] }: Cause) {
  const [line = '', ...rest] = message.split('\n');
  const [, pod, inPod] = /^(pod \S+): (.*)/.exec(line) ?? [];
  const headline = inPod ?? (resource ? `${resource}: ${line}` : line);
  return { headline: sentence(headline), details: [...(pod ? [`${pod} of ${resource}`] : []), ...rest, ...details] };
}

function Evidence({ cause }: { cause: Cause }) {
  const { resource, waysOn = [], log } = cause;
  const { details } = wordsOf(cause);
  return (
    <>
      {details.length > 0 &&
        (resource ? (
          <Text size="sm" c="dimmed" style={{ whiteSpace: 'pre-wrap' }}>
            {details.map(sentence).join('\n')}
          </Text>
        ) : (
          <pre className={classes.terminal}>{details.join('\n')}</pre>
        ))}
      {log && <pre className={classes.terminal}>{log.lines.join('\n')}</pre>}
      {waysOn.map((way) => (
        <Text key={way} size="sm">
          → {advice(way)}
        </Text>
      ))}
    </>
  );
}

const steps = {
  dependencies: 'Waiting for the installs that it depends on',
  fetch: 'Fetching',
  template: 'Rendering',
  deploy: 'Deploying',
  wait: 'Waiting until it is healthy',
  dependants: 'Waiting for the installs that depend on it',
  delete: 'Deleting',
};

const mostWaits = 5;

function Waits({ overview: { progress, state, cause }, waits }: { overview: Overview; waits: Cause[] }) {
  const otherwise = state === 'deleting' ? steps.delete : waits.length > 0 ? steps.wait : (cause ?? 'Reconciling');
  const { done = 0, total, since } = progress ?? {};
  const tally = progress && (
    <Text size="sm" c="dimmed">
      {total ? `${done} of ${total} done · ` : ''}began <Age since={since} suffix=" ago" />
    </Text>
  );
  return (
    <Banner color="blue" icon="clock" title={progress ? steps[progress.step] : sentence(otherwise)} actions={tally}>
      {total ? <Progress value={(100 * done) / total} color="blue" size="sm" aria-label="Objects done" /> : null}
      {waits.slice(0, mostWaits).map(({ resource, message }) => (
        <Text key={`${resource} ${message}`} size="sm">
          <b>{resource}</b>: {message}
        </Text>
      ))}
      {waits.length > mostWaits && <Text size="sm">and {waits.length - mostWaits} more</Text>}
    </Banner>
  );
}
