import { StrakeError } from '../base/index.ts';
import type { DeployEvent, Phases } from '../deploy/index.ts';
import { identityOf, nameOf, parseKey } from '../manifest/index.ts';

/**
 * Under Helm's `wait`, post-hooks run only once the pods are healthy, so pods that need a hook's work wait for ever. This
 * adds the name of the hook that is held back to each `waiting` event, and to the timeout.
 */
export class HeldHook {
  phases: Phases | undefined;
  #note: string | undefined;

  inEvent(event: DeployEvent): DeployEvent {
    const { afterHealthy, before = [], after = [] } = this.phases ?? {};
    const [held] = after;
    if (!afterHealthy || !held || !('key' in event)) return event;
    const { kind, name } = parseKey(event.key);
    if ([...before, ...after].some(({ resource }) => resource.kind === kind && resource.metadata.name === name)) {
      this.#note = undefined;
      return event;
    }
    if (event.type !== 'waiting') return event;
    this.#note = `the ${held.role} ${nameOf(identityOf(held.resource))} is held back until then, since wait is set`;
    return { ...event, cause: `${event.cause}; ${this.#note}` };
  }

  inError(error: unknown): unknown {
    if (!this.#note || !(error instanceof StrakeError) || error.code !== 'timeout') return error;
    const { message, code, details, waysOn } = error;
    return new StrakeError(message, {
      code,
      details: [...details, this.#note],
      waysOn: [...waysOn, 'if the objects need that hook to become healthy, leave wait unset'],
    });
  }
}
