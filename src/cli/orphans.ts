import { counted, printable, StrakeError } from '../base/index.ts';
import { deleteOrphan, findOrphans, type Orphan } from '../controller/index.ts';
import { describeApp } from '../deploy/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { nameOf, parseKey } from '../manifest/index.ts';
import { systemNamespace } from '../setup/index.ts';
import type { GlobalFlags } from './flags.ts';
import { colors, print, printJson, printNotice } from './output.ts';
import { runApp } from './run-app.ts';

export interface OrphanFlags extends GlobalFlags {
  namespace?: string;
  app?: string;
  delete?: boolean;
  yes?: boolean;
}

/** `strake list --orphaned`. An app's namespace may be gone, so it looks in all unless `-n` says otherwise. */
export async function listOrphans(client: KubeClient, flags: OrphanFlags, signal: AbortSignal): Promise<void> {
  const unlisted: string[] = [];
  const search = { controllerNamespace: systemNamespace, onUnlisted: (kind: string) => unlisted.push(kind), signal };
  let found = await findOrphans(client, search);
  // Someone without rights across namespaces can still look in their own.
  if (unlisted.includes('ConfigMap')) {
    unlisted.length = 0;
    found = await findOrphans(client, { ...search, namespace: flags.namespace || client.namespace });
  }
  if (unlisted.length > 0) {
    const kinds = unlisted.sort().slice(0, 5).join(', ');
    printNotice('warning', `${counted(unlisted.length, 'kind')} could not be listed, such as ${kinds}`);
  }
  const orphans = found.filter(
    ({ app }) => (!flags.namespace || app.namespace === flags.namespace) && (!flags.app || app.name === flags.app),
  );
  if (flags.delete) return deleteAll(client, orphans, flags, signal);
  if (flags.json) return printJson({ orphans: orphans.map(asJson) });
  if (orphans.length === 0) return print('No app has left anything behind.');
  orphans.forEach(show);
  print('strake list --orphaned --delete deletes these with your own rights; -n and -a pick one app.');
}

function asJson({ id, app, objects, doubt, server }: Orphan) {
  return { ...app, id, objects: objects.map(parseKey), doubt, server };
}

function show({ app, objects, doubt, server }: Orphan): void {
  const where = server ? ` in the cluster at ${server}` : '';
  print(colors.bold(printable(`${describeApp(app)} left ${counted(objects.length, 'object')}${where}`)));
  if (doubt) print(`  ${colors.yellow(doubt)}`);
  for (const key of objects) print(`  ${printable(nameOf(parseKey(key)))}`);
  print();
}

async function deleteAll(
  client: KubeClient,
  orphans: Orphan[],
  flags: OrphanFlags,
  signal: AbortSignal,
): Promise<void> {
  if (orphans.length === 0 && flags.app) {
    throw new StrakeError(`no app named ${flags.app} has left anything behind`, {
      code: 'not-found',
      waysOn: ['strake list --orphaned shows those that have'],
    });
  }
  for (const orphan of orphans) {
    const { app, server } = orphan;
    const doubt = server ? `its objects are in the cluster at ${server}` : orphan.doubt;
    if (doubt && !flags.app) {
      const wayOn = `to ${server ? 'forget' : 'delete'} it all the same, add -n ${app.namespace} -a ${app.name}`;
      printNotice('warning', `${describeApp(app)} stays: ${doubt}; ${wayOn}`);
    } else {
      const run = (hooks: Parameters<typeof deleteOrphan>[2]) => deleteOrphan(client, orphan, hooks);
      await runApp({ client, app, flags: { ...flags, app: app.name }, signal, done: 'Deleted', run });
    }
  }
}
