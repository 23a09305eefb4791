// Records know their stack by its name alone, and two files can have one: a copy, or two imports from folders named alike.
import { StrakeError } from '../base/index.ts';
import type { AppRef, Head } from '../deploy/index.ts';
import { isAmong } from './clusters.ts';
import type { Stack, Target } from './file/stack.ts';

/**
 * Refuses a file that would take another file's apps for its own former ones, and so delete them. It is the same stack if
 * it keeps one of the `members`, or if each has a successor: an app of its name, in its namespace, or with its objects.
 */
export function refuseNamesake(
  stack: Stack,
  target: Target,
  members: readonly Head[],
  handsOverObjects: (app: AppRef) => boolean = () => false,
): void {
  const apps = stack.targets.flatMap(({ apps }) => apps);
  if (target.apps.length === 0 || members.some(({ app }) => isAmong(app, apps))) return;
  // Whoever names no namespace gets `default`, so sharing that one says nothing.
  const hasSuccessor = (app: AppRef) =>
    apps.some(({ name, namespace }) => name === app.name || (namespace === app.namespace && namespace !== 'default')) ||
    handsOverObjects(app);
  const strangers = members.map(({ app }) => app).filter((app) => !hasSuccessor(app));
  const [first] = strangers;
  if (!first) return;
  throw new StrakeError(`a stack named ${stack.name} runs here already, and this file has none of its apps`, {
    code: 'exists',
    at: { file: stack.file },
    details: strangers.slice(0, 20).map(({ namespace, name }) => `${namespace}/${name}`),
    waysOn: [
      'if this is another stack, give it a metadata.name of its own',
      `if those apps are to go, name them: strake stack delete --target ${target.name} -a ${first.name}`,
    ],
  });
}
