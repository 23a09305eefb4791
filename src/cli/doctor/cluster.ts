import { typeMetaOf } from '../../api/index.ts';
import { counted, StrakeError, stringAt } from '../../base/index.ts';
import { describeRights, rightsLacking, rightsTo } from '../../installs/index.ts';
import { builtin, hasStatus, type KubeClient, type ResourceType } from '../../kube/index.ts';
import { splitApiVersion } from '../../manifest/index.ts';
import { type Check, type CheckContext, check, ok, trouble, type Verdict } from './check.ts';
import { checkController } from './controller.ts';
import { isBelow } from './machine.ts';

/** From it on, Packages can be selected by their refName, as kctrl does. */
const fullySupported = '1.31';

export async function checkCluster(
  connect: () => Promise<KubeClient>,
  namespace: string | undefined,
  signal: AbortSignal,
): Promise<Check[]> {
  let context: CheckContext | undefined;
  const reached = await check('cluster', async () => {
    const client = await connect();
    const verdict = await checkServer(client, signal);
    context = { client, namespace: namespace ?? client.namespace, signal };
    return verdict;
  });
  if (!context) return reached;
  const found: CheckContext = context;
  const identity = await check('identity', () => checkIdentity(found));
  if (identity.some(({ status }) => status === 'failed')) return [...reached, ...identity];
  const rest = await Promise.all([
    check('APIs', () => checkApis(found)),
    check('namespace', () => checkNamespace(found)),
    check('rights', () => checkRights(found)),
    checkController(found),
  ]);
  return [...reached, ...identity, ...rest.flat()];
}

async function checkServer(client: KubeClient, signal: AbortSignal): Promise<Verdict> {
  const reply = await client.request({ method: 'GET', path: '/version', signal }).catch((error) => {
    if (!hasStatus(error, 403)) throw error;
  });
  const [version] = /\d+\.\d+\.\d+/.exec(stringAt(reply ?? {}, 'gitVersion') ?? '') ?? [];
  const message = `${version ? `Kubernetes ${version}` : 'a server'} at ${client.server}`;
  if (!version || !isBelow(version, fullySupported)) return ok(message);
  return trouble('warning', `${message} cannot select Packages by refName, which kctrl needs`, [
    `use strake package in its place, or upgrade to Kubernetes ${fullySupported} and run strake controller install again`,
  ]);
}

async function checkIdentity({ client, signal }: CheckContext): Promise<Verdict | undefined> {
  const type = builtin.selfSubjectReview;
  const review = await client.create(type, { ...typeMetaOf(type), metadata: {} }, { signal }).catch((error) => {
    // Whoever has signed in may ask this.
    if (hasStatus(error, 403))
      throw new StrakeError('the server takes you for anonymous', {
        code: 'unauthorized',
        waysOn: ["give the kubeconfig's user a token or a certificate"],
      });
    if (!hasStatus(error, 404)) throw error;
  });
  return review ? ok(stringAt(review, 'status', 'userInfo', 'username') ?? '') : undefined;
}

async function checkApis({ client, signal }: CheckContext): Promise<Verdict> {
  const { types, unavailable } = await client.discover({ fresh: true, signal });
  if (unavailable.length === 0) return ok(`all answer, with ${counted(types.length, 'kind')}`);
  const names = unavailable.map(splitApiVersion).map(({ group, version }) => `${version}.${group}`);
  const waysOn = [`repair its server, or remove it: kubectl describe apiservice ${names.join(' ')}`];
  return trouble('warning', 'some do not answer, so no namespace can be deleted', waysOn, unavailable);
}

async function checkNamespace({ client, namespace: name, signal }: CheckContext): Promise<Verdict> {
  const namespace = await client.get(builtin.namespace, { name }, { metadataOnly: true, signal });
  if (!namespace)
    return trouble('warning', `${name} does not exist`, [`kubectl create namespace ${name}`, 'name another with -n']);
  return namespace.metadata.deletionTimestamp
    ? trouble('warning', `${name} is being deleted`, ['name another with -n'])
    : ok(name);
}

async function checkRights({ client, namespace, signal }: CheckContext): Promise<Verdict> {
  const lacking = (type: ResourceType) =>
    rightsLacking(client, rightsTo(['get', 'list', 'create', 'update', 'delete'], type, namespace), signal);
  const [record, history] = await Promise.all([lacking(builtin.configMap), lacking(builtin.secret)]);
  if (record.length + history.length === 0) return ok(`you may keep apps and their history in ${namespace}`);
  const lost = record.length > 0 ? 'you cannot deploy apps' : 'your apps get no history, and you cannot deploy charts';
  return trouble(
    'warning',
    `in ${namespace}, ${lost}`,
    ['have these granted in a Role, or name another namespace with -n'],
    describeRights([...record, ...history]),
  );
}
