import { type Json, objectAt, objectsAt, stringAt, valueAt } from '../../base/index.ts';
import {
  type Binding,
  bindingOfClass,
  type ClusterFacts,
  hasStatus,
  promiseOfColumns,
  promiseOfCrd,
  promiseOfSchema,
  type StatusPromise,
} from '../../health/index.ts';
import {
  ApiError,
  apiVersionOf,
  builtin,
  type KubeClient,
  objectPath,
  type ResourceType,
  unlessForbidden,
} from '../../kube/index.ts';
import { identityOf, type LiveObject, splitApiVersion } from '../../manifest/index.ts';

/** A wait asks again each second, and many claims share one answer. */
const listLifetimeMs = 900;
const asTable = 'application/json;as=Table;g=meta.k8s.io;v=v1';

/** Asks the cluster, with whatever rights the identity has. It sends nothing until a verdict needs it. */
export class LiveFacts implements ClusterFacts {
  readonly #client: KubeClient;
  readonly #answers = new Map<string, { answer: Promise<unknown>; expiresAt: number }>();

  constructor(client: KubeClient) {
    this.#client = client;
  }

  promiseOf(object: LiveObject): Promise<StatusPromise | undefined> {
    const read = () => readPromise(this.#client, object);
    return this.#shared(`${object.apiVersion} ${object.kind}`, Number.POSITIVE_INFINITY, read);
  }

  async bindingOf(claim: LiveObject, className: string): Promise<Binding> {
    const classes = await this.#shared('classes', listLifetimeMs, () =>
      this.#client.list(builtin.storageClass).catch(unlessForbidden),
    );
    if (!classes) return this.#bindingByEvents(claim);
    const storageClass = classes.find(({ metadata }) => metadata.name === className);
    return storageClass ? bindingOfClass(storageClass) : 'missing';
  }

  /** The volume controller says in an event why it leaves a claim unbound, and repeats it for as long as it does. */
  async #bindingByEvents({ metadata: { namespace, uid } }: LiveObject): Promise<Binding> {
    const fieldSelector = 'involvedObject.kind=PersistentVolumeClaim';
    const events = await this.#shared(`events ${namespace}`, listLifetimeMs, () =>
      this.#client.list(builtin.event, { namespace, fieldSelector }).catch(unlessForbidden),
    );
    const reasons = events
      ?.filter((event) => stringAt(event, 'involvedObject', 'uid') === uid)
      .map(({ reason }) => reason);
    if (reasons?.includes('WaitForFirstConsumer') || reasons?.includes('WaitForPodScheduled')) return 'with-first-pod';
    // A claim whose class exists has been handed to a provisioner before anything can fail, and is not asked about.
    return reasons?.includes('ProvisioningFailed') ? 'missing' : 'unknown';
  }

  #shared<Answer>(question: string, lifetimeMs: number, ask: () => Promise<Answer>): Promise<Answer> {
    const known = this.#answers.get(question);
    if (known && Date.now() < known.expiresAt) return known.answer as Promise<Answer>;
    const answer = ask();
    this.#answers.set(question, { answer, expiresAt: Date.now() + lifetimeMs });
    answer.catch(() => this.#answers.delete(question));
    return answer;
  }
}

async function readPromise(client: KubeClient, object: LiveObject): Promise<StatusPromise | undefined> {
  const { version } = splitApiVersion(object.apiVersion);
  const find = async (fresh: boolean) => (await client.discover({ fresh })).find(identityOf(object), version);
  const type = (await find(false)) ?? (await find(true));
  if (!type) return undefined;
  try {
    // A kind of an aggregated API has no CRD.
    const crd = await client.get(builtin.customResourceDefinition, { name: `${type.plural}.${type.group}` });
    return crd && promiseOfCrd(crd, version);
  } catch (error) {
    unlessForbidden(error);
    return (await promiseByTable(client, type, object)) ?? promiseByOpenApi(client, type);
  }
}

function unlessRefused(error: unknown): Json {
  if (error instanceof ApiError && error.status < 500) return null;
  throw error;
}

/** Whoever may read an object may have it as kubectl shows it, under its CRD's printer columns. */
async function promiseByTable(client: KubeClient, type: ResourceType, object: LiveObject) {
  const path = objectPath(type, object.metadata);
  const table = await client.request({ method: 'GET', path, accept: asTable }).catch(unlessRefused);
  const columns = objectsAt(table, 'columnDefinitions').flatMap((column, index) => {
    const [, jsonPath] = /\(in JSONPath format\): (.*)/.exec(stringAt(column, 'description') ?? '') ?? [];
    const showsSpec = valueAt(table, 'rows', 0, 'cells', index) && !hasStatus(object);
    return jsonPath || !showsSpec ? { name: stringAt(column, 'name') ?? '', jsonPath } : [];
  });
  return promiseOfColumns(columns);
}

/** Everyone who is signed in may read the schemas. */
async function promiseByOpenApi(client: KubeClient, type: ResourceType) {
  const root = `/apis/${apiVersionOf(type)}`;
  const document = await client.request({ method: 'GET', path: `/openapi/v3${root}` }).catch(unlessRefused);
  const statusPath = `${root}${type.namespaced ? '/namespaces/{namespace}' : ''}/${type.plural}/{name}/status`;
  const reply = objectAt(document, 'paths', statusPath, 'get', 'responses', '200', 'content', 'application/json');
  const name = stringAt(reply, 'schema', '$ref')?.split('/').at(-1);
  return name ? promiseOfSchema(objectAt(document, 'components', 'schemas', name)) : undefined;
}
