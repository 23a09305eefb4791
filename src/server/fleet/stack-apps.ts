import { StrakeError } from '../../base/index.ts';
import { type Caller, findInstall, type InstallSummary } from '../../installs/index.ts';
import { unlessForbidden } from '../../kube/index.ts';

/** The dashboard changes no app of a stack: the file would no longer say what runs, and its next deploy would undo that. */
export function refuseStackApp({ name, stack }: Pick<InstallSummary, 'name' | 'stack'>): void {
  if (!stack) return;
  const target = stack.target ? ` --target ${stack.target}` : '';
  const place = `the stack ${stack.name}${stack.target ? `, on its target ${stack.target}` : ''}`;
  throw new StrakeError(`${name} is an app of ${place}, and is changed through that stack's file`, {
    code: 'unsupported',
    waysOn: [`edit the file, and run strake stack deploy${target}`],
  });
}

/** For a new install, which would take over a Helm release of its name. */
export async function refuseStackAppNamed(caller: Caller & { namespace: string }, name: string): Promise<void> {
  const app = await findInstall(caller, { kind: 'cli', namespace: caller.namespace, name }).catch(unlessForbidden);
  if (app) refuseStackApp(app.summary);
}
