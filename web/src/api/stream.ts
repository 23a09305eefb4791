import { useDocumentVisibility } from '@mantine/hooks';
import { useEffect, useEffectEvent, useState } from 'react';
import type { Outage } from '../../../src/server/wire.ts';
import { ApiProblem, Disconnected, mayPass } from './problem.ts';
import { fetchApi } from './request.ts';

/** The server says something every 20 seconds. A connection can die without a word, as when a laptop changes networks. */
const longestSilenceMs = 50_000;

/** The events of a stream, in the batches in which they arrive. Throws `Disconnected` when it is cut off. */
async function* readEvents<Event>(path: string, call: RequestInit): AsyncGenerator<Event[]> {
  const reader = (await fetchApi(path, call)).body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (;;) {
    const silence = setTimeout(() => reader?.cancel(), longestSilenceMs);
    const chunk = await reader?.read().catch(() => undefined);
    clearTimeout(silence);
    if (!chunk || chunk.done) throw new Disconnected('the stream was cut off');
    const frames = (rest + chunk.value).split('\n\n');
    rest = frames.pop() ?? '';
    const events = frames.filter((frame) => frame.startsWith('data: ')).map(dataOf<Event>);
    if (events.length > 0) yield events;
    const last = frames.find((frame) => frame.startsWith('event: '));
    if (last?.startsWith('event: problem')) throw new ApiProblem(dataOf(last));
    if (last) return;
  }
}

const dataOf = <Data>(frame: string): Data => JSON.parse(frame.slice(frame.indexOf('data: ') + 'data: '.length));

export interface Stream<State> {
  /** Undefined until the first event. It stays while the stream reconnects. */
  data: State | undefined;
  error: ApiProblem | undefined;
  /** Set while `data` is what an earlier connection left, and none can be made. */
  outage: Outage | undefined;
  /** The server has said all that it had to say. */
  ended: boolean;
  refetch(): void;
}

/** `state` is undefined at the first event of each connection; `shown` is then what the connection before it left. */
type Fold<State, Event> = (state: State | undefined, event: Event, shown: State | undefined) => State;

interface Progress<State> extends Partial<Pick<Stream<State>, 'data' | 'error' | 'ended'>> {
  path?: string;
  isLive?: boolean;
  /** When it last ceased to be live. */
  lostAt?: string;
}

function withNews<State>(old: Progress<State>, news: Progress<State>): Progress<State> {
  const before = old.path === news.path ? old : {};
  const isLost = before.isLive && news.isLive === false;
  return { ...before, ...news, ...(isLost && { lostAt: new Date().toISOString() }) };
}

/**
 * Follows a stream while the tab is visible, unless `path` is undefined, and reconnects by itself. `fold` adds an event
 * to the state. Without it, the last event is the state.
 */
export function useStream<State>(path: string | undefined): Stream<State>;
export function useStream<State, Event>(path: string | undefined, fold: Fold<State, Event>): Stream<State>;
export function useStream<State>(
  path: string | undefined,
  fold: Fold<State, State> = (_, event) => event,
): Stream<State> {
  const [progress, setProgress] = useState<Progress<State>>({});
  const [attempt, setAttempt] = useState(0);
  const visible = useDocumentVisibility() === 'visible';
  const { data, error, lostAt, ended = false } = progress.path === path ? progress : {};
  const outage = error && lostAt ? { cause: error.message, since: lostAt } : undefined;
  const foldLatest = useEffectEvent((state: State | undefined, event: State) => fold(state, event, data));

  useEffect(() => {
    if (path === undefined || !visible) return;
    const controller = new AbortController();
    const report = (news: Progress<State>) => {
      if (!controller.signal.aborted) setProgress((old) => withNews(old, { path, ...news }));
    };
    void follow(path, controller.signal, foldLatest, report);
    return () => {
      report({ isLive: false });
      controller.abort();
    };
  }, [path, visible, attempt]);

  return { data, error, outage, ended, refetch: () => setAttempt((count) => count + 1) };
}

async function follow<State>(
  path: string,
  signal: AbortSignal,
  fold: (state: State | undefined, event: State) => State,
  report: (news: Progress<State>) => void,
): Promise<void> {
  for (let failures = 0; !signal.aborted; failures++) {
    let data: State | undefined;
    let longestPauseMs = 3000;
    try {
      for await (const events of readEvents<State>(path, { signal })) {
        for (const event of events) data = fold(data, event);
        report({ data, error: undefined, isLive: true, ended: false });
      }
      return report({ error: undefined, ended: true });
    } catch (thrown) {
      const error = thrown instanceof ApiProblem ? thrown : new ApiProblem({ code: 'internal', message: `${thrown}` });
      // The server ends a good stream now and then, as when a token runs out. Nobody needs to hear of that.
      const isRoutine = error instanceof Disconnected && data !== undefined;
      if (isRoutine) failures = 0;
      report({ error: isRoutine ? undefined : error, isLive: false });
      // A refusal can end too: rights are granted, and an API server refuses while it starts.
      if (!mayPass(error)) longestPauseMs = 15_000;
    }
    await new Promise((resolve) => setTimeout(resolve, Math.min(250 * 2 ** failures, longestPauseMs)));
  }
}
