import { backoffMs, numberAt, objectAt, objectsAt, StrakeError, sleep, stringAt } from '../../base/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';

export interface LogSource {
  namespace: string;
  pod: string;
  container: string;
}

export type LogEvent = LogSource &
  (
    | { type: 'line'; time: string; text: string }
    /** The container has started again; the lines that follow are of its new run. */
    | { type: 'restarted'; restarts: number }
    | { type: 'unreadable'; cause: string }
  );

/** The latest run of a container that has started at least once. */
export interface ContainerRun {
  container: string;
  restarts: number;
  running: boolean;
}

export function runsOf(pod: LiveObject): ContainerRun[] {
  return ['initContainerStatuses', 'containerStatuses', 'ephemeralContainerStatuses']
    .flatMap((field) => objectsAt(pod, 'status', field))
    .filter((status) => !objectAt(status, 'state', 'waiting') || objectAt(status, 'lastState', 'terminated'))
    .map((status) => ({
      container: stringAt(status, 'name') ?? '',
      restarts: numberAt(status, 'restartCount') ?? 0,
      running: objectAt(status, 'state', 'running') !== undefined,
    }));
}

export interface LogContext {
  client: KubeClient;
  signal: AbortSignal;
  emit(event: LogEvent): void;
}

/** One container's log across its restarts and across dropped connections, with no line given twice. */
export class ContainerLog {
  readonly #context: LogContext;
  readonly #source: LogSource;
  #tailLines: number | undefined;
  /** The time of the last line, and how many lines have had that time. */
  #last = { time: '', count: 0 };
  /** Undefined once the pod is gone. */
  #run: ContainerRun | undefined;
  /** The run that was read last, as it was when that reading began. */
  #read: ContainerRun | undefined;
  #following = false;
  #problem = '';

  constructor(context: LogContext, source: LogSource, tailLines: number | undefined) {
    this.#context = context;
    this.#source = source;
    this.#tailLines = tailLines;
  }

  /** Takes note of the container's state, and reads until it has nothing more to say in that state or a later one. */
  async follow(run: ContainerRun | undefined): Promise<void> {
    this.#run = run;
    if (this.#following) return;
    this.#following = true;
    for (let idle = 0; this.#run && (this.#read?.running || this.#read?.restarts !== this.#run.restarts); ) {
      if (this.#read && this.#read.restarts !== this.#run.restarts) {
        this.#context.emit({ type: 'restarted', ...this.#source, restarts: this.#run.restarts });
        this.#tailLines = undefined;
      }
      this.#read = this.#run;
      const before = this.#last.time;
      await this.read(this.#read.running);
      idle = this.#last.time === before ? idle + 1 : 0;
      if (this.#read.running) await sleep(backoffMs(idle, 250, 5000), this.#context.signal);
    }
    this.#following = false;
  }

  /** Reads what is new. A missing right is thrown, since it holds for every pod; other trouble is an event. */
  async read(follow: boolean): Promise<void> {
    const { client, signal, emit } = this.#context;
    const { namespace, pod, container } = this.#source;
    const resumed = { ...this.#last };
    const start = resumed.time ? { sinceTime: resumed.time } : { tailLines: this.#tailLines };
    try {
      for await (const line of client.logs(
        { namespace, name: pod },
        { container, follow, timestamps: true, signal, ...start },
      )) {
        const [, time = '', text = ''] = /^(?:(\d{4}-\S+) )?(.*)$/s.exec(line) ?? [];
        // The server rounds `sinceTime` down to the second, and so repeats lines.
        if (time && (time < resumed.time || (time === resumed.time && resumed.count-- > 0))) continue;
        if (time) this.#last = { time, count: time === this.#last.time ? this.#last.count + 1 : 1 };
        emit({ type: 'line', ...this.#source, time, text });
      }
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof StrakeError) || error.code === 'forbidden' || error.code === 'unauthorized') throw error;
      if (error.code === 'not-found' || error.message === this.#problem) return;
      this.#problem = error.message;
      emit({ type: 'unreadable', ...this.#source, cause: error.message });
    }
  }
}
