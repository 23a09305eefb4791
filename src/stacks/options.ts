// What a caller hands a stack's commands, and the events that it gets back.
import type { DeployEvent, Evaluators } from '../deploy/index.ts';
import type { ReleasePolicy } from '../helm/index.ts';
import type { InputOptions } from '../installs/index.ts';
import type { KubeClient } from '../kube/index.ts';
import type { Selection } from './select.ts';

/** `mask` learns the secrets of all apps. */
export interface StackOptions extends InputOptions {
  selection: Selection;
  /** The client for a kubeconfig's context. It is asked once for each. */
  connect(context: string): Promise<KubeClient>;
  /** For all apps, and it wins over their own fields. An app to adopt from that has no namespace is in the adopter's. */
  policy: ReleasePolicy & { allowEmpty?: boolean };
  /** The stacks whose apps may be taken in. */
  adoptFromStacks?: readonly string[];
  evaluators?: Evaluators;
  onEvent(event: StackEvent): void;
}

export type AppState =
  | 'planning'
  /** It has a plan, or will get one, and waits for its turn. */
  | 'pending'
  | 'deploying'
  | 'testing'
  | 'deployed'
  | 'unchanged'
  | 'deleting'
  | 'deleted'
  | 'rolling-back'
  | 'rolled-back'
  | 'failed'
  /** The plan stops before it. */
  | 'held'
  /** The run has ended before its turn. */
  | 'skipped';

export type StackEvent =
  | { type: 'app'; target: string; app: string; state: AppState; revision?: number; reason?: string }
  /** What the engine says of one app's run. */
  | (DeployEvent & { target: string; app: string })
  /** A soak's time starts, or is cut off for a `reason` and will start anew. With neither, the soak is over. */
  | { type: 'soak'; target: string; until?: number; reason?: string };

/** Sends the events of one app on one target. */
export class Reporter {
  readonly #options: Pick<StackOptions, 'onEvent'>;
  readonly #names: { target: string; app: string };

  constructor(options: Pick<StackOptions, 'onEvent'>, target: string, app: string) {
    this.#options = options;
    this.#names = { target, app };
  }

  /** `shop on staging`. */
  get subject(): string {
    return `${this.#names.app} on ${this.#names.target}`;
  }

  readonly onEvent = (event: DeployEvent): void => this.#options.onEvent({ ...event, ...this.#names });

  state(state: AppState, more: { revision?: number; reason?: string } = {}): void {
    this.#options.onEvent({ type: 'app', ...this.#names, state, ...more });
  }
}
