import type { DeployEvent } from '../../deploy/index.ts';
import { problemOf } from '../http/problem.ts';

/**
 * Ends with a run that the dashboard itself carries out, or once that waits for health. The run then goes on, so that it
 * prunes only after the new objects are healthy, and its record and the install's page tell how it ends.
 */
export function untilWaiting(run: (onEvent: (event: DeployEvent) => void) => Promise<unknown>): Promise<void> {
  return new Promise((resolve, reject) => {
    let [hasStarted, isAnswered] = [false, false];
    const onEvent = ({ type }: DeployEvent) => {
      hasStarted ||= type === 'started';
      isAnswered ||= hasStarted && type === 'waiting';
      if (isAnswered) resolve();
    };
    // After the answer nobody is left to tell, but a bug still belongs in the log.
    run(onEvent).then(
      () => resolve(),
      (error) => (isAnswered ? problemOf(error) : reject(error)),
    );
  });
}
