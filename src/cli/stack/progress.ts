// A stack's run as it happens. A terminal gets one live view, a pipe plain lines, and `--json` the events themselves.
import { printable } from '../../base/index.ts';
import type { AppState, StackEvent } from '../../stacks/index.ts';
import { colors, print, printJson, printNotice } from '../output.ts';
import { canRedraw, plainLine, remindEveryMs, waitingLine } from '../views/progress.ts';
import { RunState, soakLine } from './run-state.ts';

/** The states that get a line. One that `lasts` gets it under the live view too. */
const stateLines: Partial<Record<AppState, { words: string; color: keyof typeof colors; lasts?: boolean }>> = {
  testing: { words: 'running its tests', color: 'cyan' },
  deployed: { words: 'deployed', color: 'green' },
  deleted: { words: 'deleted', color: 'green' },
  'rolling-back': { words: 'rolling back', color: 'yellow' },
  'rolled-back': { words: 'rolled back', color: 'yellow', lasts: true },
  failed: { words: 'failed', color: 'red', lasts: true },
  held: { words: 'stopped before it', color: 'yellow', lasts: true },
};

export class StackProgress {
  readonly state = new RunState();
  readonly isLive: boolean;
  readonly #json: boolean;
  #stop: (() => void) | undefined;
  /** Counts showings and hidings, since the live view is loaded on use and may come too late. */
  #turn = 0;

  constructor(flags: { json?: boolean; debug?: boolean }) {
    this.#json = Boolean(flags.json);
    this.isLive = !flags.json && canRedraw(flags);
  }

  /** Shows the progress for as long as `work` takes. */
  during<Result>(work: Promise<Result>): Promise<Result> {
    this.#show();
    return work.finally(() => this.#hide());
  }

  /** Clears the terminal for a question. */
  hidden<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#hide();
    return work().finally(() => this.#show());
  }

  readonly onEvent = (event: StackEvent): void => {
    const line = this.#lineOf(event);
    this.state.note(event);
    if (this.#json) printJson(event);
    else if (event.type === 'warning') printNotice('warning', `${event.target}/${event.app}: ${event.message}`);
    else if (line) print(line);
  };

  #lineOf(event: StackEvent): string | undefined {
    if (event.type === 'soak') return this.isLive ? undefined : soakLine(event);
    const name = `${event.target}/${event.app}`;
    if (event.type === 'app') {
      const { state, revision, reason } = event;
      const look = stateLines[state];
      if (!look || (this.isLive && !look.lasts)) return undefined;
      const number = state === 'deployed' && revision ? `, revision ${revision}` : '';
      return `${name}: ${colors[look.color](look.words)}${number}${reason ? `: ${printable(reason)}` : ''}`;
    }
    const waits = this.state.apps.get(name)?.progress.waits;
    const repeats = event.type === 'waiting' && waits?.get(event.key)?.cause === event.cause;
    const lasts = event.type === 'left' || event.type === 'locked';
    const line = repeats || (this.isLive && !lasts) ? undefined : plainLine(event);
    return line && `${name}: ${line}`;
  }

  #show(): void {
    const turn = ++this.#turn;
    if (this.isLive) {
      void import('./board.ts').then(({ showBoard }) => {
        if (turn === this.#turn) this.#stop = showBoard(this.state);
      });
    } else if (!this.#json) {
      const timer = setInterval(() => this.#remind(), remindEveryMs);
      this.#stop = () => clearInterval(timer);
    }
  }

  #hide(): void {
    this.#turn++;
    this.#stop?.();
    this.#stop = undefined;
  }

  /** A wait whose cause does not change must not look like a hang. */
  #remind(): void {
    for (const [name, { progress }] of this.state.apps) {
      for (const wait of progress.waits.values())
        if (Date.now() - wait.since >= remindEveryMs) print(`${name}: ${waitingLine(wait)}`);
    }
    for (const soak of this.state.soaks.values()) print(soakLine(soak));
  }
}
