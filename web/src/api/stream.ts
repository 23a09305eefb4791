import { useDocumentVisibility } from '@mantine/hooks';
import { useEffect, useEffectEvent, useState } from 'react';
import type { Outage } from '../../../src/server/wire.ts';
import { ApiProblem, Disconnected } from './problem.ts';
import { fetchApi } from './request.ts';

/** The events of a stream, in the batches in which they arrive. Throws `Disconnected` when it is cut off. */
async function* readEvents<Event>(path: string, call: RequestInit): AsyncGenerator<Event[]> {
  const reader = (await fetchApi(path, call)).body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (;;) {
    const chunk = await reader?.read().catch(() => undefined);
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
  /** Set while `data` is what an earlier connection left. */
  outage: Outage | undefined;
  /** The server has said all that it had to say. */
  ended: boolean;
  refetch(): void;
}

/** `state` is undefined at the first event of each connection; `shown` is then what the connection before it left. */
type Fold<State, Event> = (state: State | undefined, event: Event, shown: State | undefined) => State;

type Progress<State> = { path?: string } & Partial<Omit<Stream<State>, 'refetch'>>;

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
  const { data, error, outage, ended = false } = progress.path === path ? progress : {};
  const foldLatest = useEffectEvent((state: State | undefined, event: State) => fold(state, event, data));

  useEffect(() => {
    if (path === undefined || !visible) return;
    const controller = new AbortController();
    const report = (news: Progress<State>) => {
      if (!controller.signal.aborted) setProgress((old) => ({ ...(old.path === path && old), path, ...news }));
    };
    void follow(path, controller.signal, foldLatest, report);
    return () => controller.abort();
  }, [path, visible, attempt]);

  return { data, error, outage, ended, refetch: () => setAttempt((count) => count + 1) };
}

async function follow<State>(
  path: string,
  signal: AbortSignal,
  fold: (state: State | undefined, event: State) => State,
  report: (news: Progress<State>) => void,
): Promise<void> {
  let lostAt: string | undefined;
  for (let failures = 0; !signal.aborted; failures++) {
    let data: State | undefined;
    try {
      for await (const events of readEvents<State>(path, { signal })) {
        for (const event of events) data = fold(data, event);
        report({ data, error: undefined, outage: undefined, ended: false });
        lostAt = undefined;
      }
      return report({ error: undefined, ended: true });
    } catch (thrown) {
      const error = thrown instanceof ApiProblem ? thrown : new ApiProblem({ code: 'internal', message: `${thrown}` });
      lostAt ??= new Date().toISOString();
      // The server ends a good stream now and then, as when a token runs out. Nobody needs to hear of that.
      if (error instanceof Disconnected && data !== undefined) failures = 0;
      else report({ error, outage: { cause: error.message, since: lostAt } });
      if (error.code !== 'unavailable' && error.code !== 'timeout') return;
    }
    await new Promise((resolve) => setTimeout(resolve, Math.min(250 * 2 ** failures, 10_000)));
  }
}
