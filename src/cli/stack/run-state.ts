import { formatDuration, printable } from '../../base/index.ts';
import { Progress } from '../../deploy/index.ts';
import type { AppState, StackEvent } from '../../stacks/index.ts';

type Soak = Extract<StackEvent, { type: 'soak' }>;

export interface AppProgress {
  target: string;
  app: string;
  state: AppState;
  revision?: number;
  progress: Progress;
}

/** Where a stack's run stands, from its events. */
export class RunState {
  /** By `TARGET/APP`, in the order in which they were first heard of. */
  readonly apps = new Map<string, AppProgress>();
  readonly soaks = new Map<string, Soak>();

  /** An app that has not been heard of gets its place, as pending. */
  appOn(target: string, app: string): AppProgress {
    const known = this.apps.get(`${target}/${app}`) ?? { target, app, state: 'pending', progress: new Progress() };
    this.apps.set(`${target}/${app}`, known);
    return known;
  }

  count(...states: AppState[]): number {
    return [...this.apps.values()].filter(({ state }) => states.includes(state)).length;
  }

  note(event: StackEvent): void {
    if (event.type === 'soak') {
      if (event.until || event.reason) this.soaks.set(event.target, event);
      else this.soaks.delete(event.target);
    } else if (event.type === 'app') {
      const { target, app, state, revision } = event;
      Object.assign(this.appOn(target, app), { state, revision, progress: new Progress() });
    } else this.appOn(event.target, event.app).progress.note(event);
  }
}

export function soakLine({ target, until, reason }: Soak): string {
  if (until) return `${target}: soaking, ${formatDuration(until - Date.now())} left`;
  return `${target}: ${reason ? `the soak starts anew once this has passed: ${printable(reason)}` : 'the soak has ended'}`;
}
