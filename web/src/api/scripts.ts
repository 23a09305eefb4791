// Most of the dashboard's script is loaded when it is first needed, which may be during an outage.
import { basePath } from '../page-settings.ts';
import { ApiProblem } from './problem.ts';
import { dismissFailure, reportFailure } from './unshown-failures.ts';

const askAgainMs = 1000;

const waiting = new ApiProblem({
  code: 'unavailable',
  message: "this page needs a script from the dashboard's server, which cannot be reached",
  waysOn: ['it opens by itself when the server is back'],
});

/** A browser remembers an import that has failed until the tab is reloaded, so none is tried while the server is away. */
export function whenReachable<Module>(load: () => Promise<Module>): () => Promise<Module> {
  return async () => {
    for (let failures = 0; !(await isReachable()); failures++) {
      if (failures === 0) reportFailure(waiting);
      await new Promise((resolve) => setTimeout(resolve, askAgainMs));
    }
    dismissFailure(waiting);
    return load();
  };
}

function isReachable(): Promise<boolean> {
  return fetch(`${basePath}/`, { method: 'HEAD', cache: 'no-store' }).then(
    ({ ok }) => ok,
    () => false,
  );
}
