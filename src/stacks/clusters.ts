// The clusters of a stack's targets, and what their records say of the stack.
import { mapConcurrently, StrakeError } from '../base/index.ts';
import { type AppRef, type Head, listApps } from '../deploy/index.ts';
import { hasStatus, type KubeClient } from '../kube/index.ts';
import type { Stack, StackApp, Target } from './file/stack.ts';
import { locatedAt } from './lock/sources.ts';
import type { StackOptions } from './options.ts';
import { selectTargets } from './select.ts';

export interface ConnectedTarget extends Target {
  context: string;
  client: KubeClient;
}

type AppName = Pick<StackApp, 'name' | 'namespace'>;

export const refOf = ({ name, namespace }: AppName): AppRef => ({
  kind: 'cli',
  namespace,
  name,
});

/** Whether an app is among the file's apps, or among those that some records are of. */
export function isAmong({ name, namespace }: AppName, others: readonly (AppName | Head)[]): boolean {
  return others
    .map((one) => ('app' in one ? one.app : one))
    .some((one) => one.name === name && one.namespace === namespace);
}

/** The selected targets. Those of one context share a client, and so its connections and its discovery. */
export async function connectTargets(stack: Stack, options: StackOptions): Promise<ConnectedTarget[]> {
  const clients = new Map<string, KubeClient>();
  const connected: ConnectedTarget[] = [];
  for (const target of selectTargets(stack, options.selection)) {
    const { context, place } = target;
    if (context === undefined) {
      throw new StrakeError('the stack names no target, and the current context is not used by accident', {
        code: 'usage',
        at: place.position,
        waysOn: ['add spec.targets, each with a name and a context', 'name the cluster with --context'],
      });
    }
    const client = clients.get(context) ?? (await options.connect(context).catch(locatedAt(place.within('context'))));
    clients.set(context, client);
    connected.push({ ...target, context, client });
  }
  return connected;
}

/** The records that this stack has written for this target, whether or not the file still has their apps. */
export async function listMembers(stack: Stack, target: ConnectedTarget, options: StackOptions): Promise<Head[]> {
  const { signal, onNotice } = options;
  const warn = (text: string) => onNotice?.('warning', `${target.name}: ${text}`);
  const list = (namespace?: string) =>
    listApps(target.client, { namespace, stack: stack.name, signal, onUnreadable: ({ message }) => warn(message) });
  const heads = await list().catch(async (error) => {
    if (!hasStatus(error, 403)) throw error;
    const namespaces = [...new Set([...target.apps.map(({ namespace }) => namespace), target.client.namespace])];
    const found = await mapConcurrently(namespaces, 8, (namespace) =>
      list(namespace).catch((error) => (hasStatus(error, 403) ? [] : Promise.reject(error))),
    );
    warn("this identity may not list all namespaces, so apps are looked for only in those of the stack's file");
    return found.flat();
  });

  const names = stack.targets.map(({ name }) => name);
  const isWanted = ({ app }: Head) => isAmong(app, target.apps);
  for (const head of heads) {
    const { app, stack: { target: former = '' } = {} } = head;
    if (names.includes(former) || isWanted(head)) continue;
    warn(
      `${app.namespace}/${app.name} was deployed for the target ${former}, which the file does not name, and is left alone; ` +
        `strake delete -a ${app.name} -n ${app.namespace} deletes it`,
    );
  }
  // An app that the file still has here is this target's, though the target has been renamed since.
  const isOwn = (head: Head) =>
    head.stack?.target === target.name || (!names.includes(head.stack?.target ?? '') && isWanted(head));
  return heads.filter((head) => head.app.kind === 'cli' && isOwn(head));
}
