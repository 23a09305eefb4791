// What the engine adds to a run's mask: the secrets in the app's objects, and those of its earlier revisions.
import { asText, isObject, type Json, type JsonPath, leavesOf, objectAt, StrakeError, valueAt } from '../base/index.ts';
import { ApiError, type KubeClient } from '../kube/index.ts';
import { identityOf, parseKey, type Resource } from '../manifest/index.ts';
import { Mask } from '../mask/index.ts';
import type { Config } from './config/config.ts';
import { expand } from './config/path-pattern.ts';
import { maskJson, withoutSecrets } from './diff/index.ts';
import { isSecret } from './kinds.ts';
import { loadRevision, type RevisionContent } from './record/history.ts';
import type { AppRecord, Head, Revision } from './record/record.ts';

/** Fields that name an object, be it the one that they stand in or one that it refers to. */
const nameField = /^(?:name|namespace|secretName|claimName|serviceAccountName|\w+ClassName)$/;
/** A name that the server would accept is public. Any other text in such a field may be a misplaced secret, and stays masked. */
const acceptedName = /^[a-z\d][a-z\d.:-]*$/;

const recentRevisions = 3;
const historyTimeoutMs = 10_000;

/** The masks that a revision's secrets are in already. */
const masksWith = new WeakMap<Revision, WeakSet<Mask>>();

/** What the app's `diffMaskRules` name in an object. */
export function maskedPaths(object: Resource, config: Config): JsonPath[] {
  return config.maskRules.filter(({ matches }) => matches(object)).flatMap(({ path }) => expand(object, path));
}

/** A Secret's values and what the mask rules name are secret, wherever else they turn up. Names are not. */
export function addObjects(mask: Mask, objects: Iterable<Resource>, config?: Config): void {
  const specs: (Json | undefined)[] = [];
  for (const object of objects) {
    const { apiVersion, kind, metadata, spec } = object;
    if (isSecret(identityOf(object))) mask.addSecret(object);
    const paths = config ? maskedPaths(object, config) : [];
    for (const path of paths) mask.add(valueAt(object, ...path), String(path.at(-1)));
    for (const name of [apiVersion, kind]) mask.allowName(name);
    allowNames(mask, { name: metadata.name, namespace: metadata.namespace });
    if (paths.length === 0 && kind !== 'CustomResourceDefinition') specs.push(spec);
  }
  // An app without secrets is spared the walk.
  if (!mask.isEmpty) for (const spec of specs) allowNames(mask, spec);
}

function allowNames(mask: Mask, value: Json | undefined): void {
  if (Array.isArray(value)) for (const item of value) allowNames(mask, item);
  if (!isObject(value)) return;
  for (const key in value) {
    const member = value[key];
    if (typeof member !== 'string') allowNames(mask, member);
    else if (nameField.test(key) && acceptedName.test(member)) mask.allowName(member);
  }
}

/** An old password is on the minus side of a diff, and in the log of a pod that has yet to be replaced. */
export function addHistory(mask: Mask, client: KubeClient, { head, entries }: AppRecord): void {
  const lastGood = head.revisions.slice(0, -1).findLast(({ status }) => status === 'succeeded');
  for (const key of entries.keys()) mask.allowName(parseKey(key).name);
  addRevisions(mask, client, head, new Set([...head.revisions.slice(-recentRevisions), lastGood]));
}

/** A rollback has no inputs. The revision that it repeats knows which of its values are secret. */
export function addRepeatedRevision(mask: Mask, client: KubeClient, head: Head, digest: string): void {
  addRevisions(
    mask,
    client,
    head,
    head.revisions.slice(0, -recentRevisions).filter((revision) => revision.digest === digest),
  );
}

/** Revisions are read only when some output has to be masked. A revision that is gone, is damaged or may not be read adds nothing. */
function addRevisions(mask: Mask, client: KubeClient, head: Head, revisions: Iterable<Revision | undefined>): void {
  for (const revision of revisions) {
    if (!revision || revision.secretless) continue;
    mask.addLater(async () => {
      if (masksWith.get(revision)?.has(mask)) return;
      const content = await loadRevision(client, head, revision, AbortSignal.timeout(historyTimeoutMs)).catch(
        (error) => {
          const isDamaged = error instanceof StrakeError && error.code === 'invalid' && !(error instanceof ApiError);
          if (!isDamaged) throw error;
        },
      );
      if (content) addRevision(mask, content);
    });
  }
}

/** For a revision that a plan has read anyway. It can be large, and is then not read again to complete the mask. */
export function addLoadedRevision(mask: Mask, revision: Revision, content: RevisionContent): void {
  if (revision.secretless) return;
  masksWith.set(revision, (masksWith.get(revision) ?? new WeakSet()).add(mask));
  addRevision(mask, content);
}

export function addRevision(mask: Mask, { resources, secrets = [] }: RevisionContent): void {
  addObjects(mask, resources);
  for (const secret of secrets) mask.addCredential(secret);
}

/**
 * Which texts of a revision came from secret inputs, for the runs that no longer have those inputs. It is stored with
 * the revision, so it holds nothing that is not in there anyway: no kubeconfig's token, for one.
 */
export function secretsOf(mask: Mask, { resources, attachment }: RevisionContent): string[] {
  if (mask.isEmpty) return [];
  const own = new Mask();
  addObjects(own, resources);
  const textsOf = (resource: Resource) =>
    isSecret(identityOf(resource))
      ? Object.values(objectAt(resource, 'data') ?? {}).map((text) => Buffer.from(asText(text), 'base64').toString())
      : leavesOf(resource);
  const texts = [...new Set([...resources.flatMap(textsOf), ...leavesOf(attachment)])];
  const evident = own.matchesIn(texts);
  return [...mask.matchesIn(texts)].filter((secret) => !evident.has(secret));
}

/** An object as it may be shown whole. */
export function maskedObject(object: Resource, config: Config, mask: Mask): Json {
  return maskJson(withoutSecrets(object, maskedPaths(object, config)), mask);
}
