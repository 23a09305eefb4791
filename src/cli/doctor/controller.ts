import { carvel } from '../../api/index.ts';
import {
  canonicalJson,
  counted,
  mapConcurrently,
  numberAt,
  objectsAt,
  pick,
  publishedImage,
  stringAt,
} from '../../base/index.ts';
import { parseSettings, valuesOf } from '../../installs/index.ts';
import { builtin, type ResourceType, unlessForbidden } from '../../kube/index.ts';
import { identityOf, type LiveObject, nameOf, type Resource } from '../../manifest/index.ts';
import {
  apiResources,
  controllerApp,
  findPeers,
  findReplicas,
  fitToServer,
  holdsFinalizer,
  listServed,
  readJournal,
  servedTypes,
  systemNamespace,
} from '../../setup/index.ts';
import type { CheckContext } from './check.ts';
import { type Check, check, ok, trouble, type Verdict } from './check.ts';

const install = `strake controller install${publishedImage ? '' : ' --image REF'}`;

export async function checkController(context: CheckContext): Promise<Check[]> {
  const migration = await check('migration', () => checkMigration(context));
  // The kinds are then another controller's, in whole or in part.
  if (migration.some(({ status }) => status === 'warning' || status === 'failed')) return migration;
  const discovery = await context.client.discover({ fresh: true, signal: context.signal });
  if (!servedTypes.some((type) => discovery.find(type)))
    return [{ name: 'controller', ...ok('not installed; only Apps, packages and Releases need it') }];
  const installs = listInstalls(
    context,
    servedTypes.filter((type) => type.group !== carvel.package.group && discovery.find(type)),
  );
  installs.catch(() => {});
  const checks = await Promise.all([
    check('CRDs', () => checkDefinitions(context)),
    check('controller', async () => checkReplicas(context, (await installs) ?? [])),
    check('configuration', () => checkConfiguration(context)),
    check('installs', async () => checkInstalls(await installs)),
  ]);
  return [...migration, ...checks.flat()];
}

async function checkMigration({ client, signal }: CheckContext): Promise<Verdict | undefined> {
  const [journal, peers] = await Promise.all([
    readJournal(client, signal).catch(unlessForbidden),
    findPeers(client, signal),
  ]);
  const back = 'go back: strake controller migrate --back';
  if (journal?.stage === 'returning')
    return trouble('failed', 'the way back was interrupted', ['finish it: strake controller migrate --back']);
  if (journal?.stage === 'moving')
    return trouble('failed', 'the move is not complete', ['finish it: strake controller migrate', back]);
  const names = (some: readonly { name: string }[]) => some.map(({ name }) => name).join(' and ');
  if (!journal)
    return peers.length > 0
      ? trouble('warning', `the cluster has ${names(peers)}, beside which Strake's controller cannot run`, [
          'strake controller migrate --dry-run',
        ])
      : undefined;
  const deployments = await mapConcurrently(
    journal.peers.flatMap((peer) => peer.deployments),
    4,
    (name) => client.get(builtin.deployment, name, { signal }),
  );
  if (peers.length === 0 && !deployments.some((deployment) => numberAt(deployment, 'spec', 'replicas')))
    return ok(`moved from ${names(journal.peers)}`);
  return trouble(
    'failed',
    `${names(peers.length > 0 ? peers : journal.peers)} has come back, and two controllers would fight`,
    ['suspend whatever deploys it, then run strake controller migrate again', back],
  );
}

async function checkDefinitions({ client, signal }: CheckContext): Promise<Verdict> {
  const resources = await fitToServer(client, apiResources(), signal);
  const wanted = resources.filter(({ kind }) => kind === builtin.customResourceDefinition.kind);
  const schemasOf = (crd: Resource) =>
    canonicalJson(
      objectsAt(crd, 'spec', 'versions').map((version) => pick(version, ['name', 'schema', 'selectableFields'])),
    );
  const problems = await mapConcurrently(wanted, 8, async (crd) => {
    const { name = '' } = crd.metadata;
    const live = await client.get(builtin.customResourceDefinition, { name }, { signal });
    return !live ? `${name} is missing` : schemasOf(live) === schemasOf(crd) ? [] : `${name} is of another version`;
  });
  if (problems.flat().length === 0) return ok("all are this version's");
  return trouble(
    'warning',
    'some are not those of this version of Strake',
    [`install or upgrade the controller: ${install}`],
    problems.flat(),
  );
}

async function checkReplicas({ client, signal }: CheckContext, installs: readonly LiveObject[]): Promise<Verdict> {
  const [replicas, deployment] = await Promise.all([
    findReplicas(client, signal),
    client.get(builtin.deployment, controllerApp, { signal }),
  ]);
  const wanted = numberAt(deployment, 'spec', 'replicas');
  const why = `strake why -a ${controllerApp.name} -n ${systemNamespace}`;
  if (replicas.length >= (wanted || 1)) return ok(`${counted(replicas.length, 'replica')} running`);
  if (wanted)
    return trouble(
      replicas.length > 0 ? 'warning' : 'failed',
      `${replicas.length} of ${counted(wanted, 'replica')} running`,
      [why],
    );
  const held = installs.filter(holdsFinalizer).length;
  const start = `start one: ${install}, or strake controller run`;
  if (held === 0) return trouble('warning', 'none is running, so nothing is reconciled', [start]);
  return trouble('failed', `none is running, and ${counted(held, 'object')} cannot be deleted without one`, [
    start,
    'let them go: strake controller uninstall',
  ]);
}

async function checkConfiguration({ client, signal }: CheckContext): Promise<Verdict> {
  const read = (type: ResourceType, name: string) => client.get(type, { namespace: systemNamespace, name }, { signal });
  const strake = await read(builtin.configMap, 'strake-config');
  const carvelConfig = await read(builtin.secret, 'kapp-controller-config')
    .then((secret) => secret ?? read(builtin.configMap, 'kapp-controller-config'))
    .catch(unlessForbidden);
  const problems: string[] = [];
  parseSettings(
    { carvel: valuesOf(carvelConfig), strake: valuesOf(strake), where: 'strake-config', apiHost: '' },
    (key, problem) => problems.push(`${key}: ${problem}`),
  );
  if (problems.length === 0) return ok('it can be read');
  return trouble(
    'warning',
    'some values cannot be read',
    [`mend strake-config or kapp-controller-config in ${systemNamespace}`],
    problems,
  );
}

/** In all namespaces, else in the one; undefined where none may be listed. */
async function listInstalls(
  { client, namespace, signal }: CheckContext,
  types: readonly ResourceType[],
): Promise<LiveObject[] | undefined> {
  const lists = await mapConcurrently(types, 8, async (type) => {
    const list = (where?: string) => listServed(client, type, { namespace: where, signal }).catch(unlessForbidden);
    return (await list()) ?? (type.namespaced ? list(namespace) : undefined);
  });
  return lists.some(Boolean) ? lists.flatMap((objects) => objects ?? []) : undefined;
}

function checkInstalls(objects: readonly LiveObject[] | undefined): Verdict {
  if (!objects) return { status: 'skipped', message: 'this identity may not look' };
  const problems = objects.flatMap((object) => {
    const { status } = object;
    const failure = stringAt(status, 'failure', 'message') ?? stringAt(status, 'usefulErrorMessage')?.split('\n')[0];
    const problem = failure ?? (stringAt(status, 'health', 'state') === 'Unhealthy' ? 'it is unhealthy' : undefined);
    return problem ? `${nameOf(identityOf(object))}: ${problem}` : [];
  });
  if (problems.length === 0) return ok('none that you may see is failing');
  return trouble(
    'warning',
    `${problems.length} failing`,
    ['strake app why, strake package installed why and kubectl describe find the cause'],
    problems,
  );
}
