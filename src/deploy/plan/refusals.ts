import { stringAt } from '../../base/index.ts';
import type { ApiError } from '../../kube/index.ts';
import { groupKindOf, parseKey } from '../../manifest/index.ts';
import { isImmutable } from '../execute/refusal.ts';
import { isCrd, isStorage, isWorkload } from '../kinds.ts';
import { parseOrdering } from '../prepare/annotations.ts';
import type { Want } from '../prepare/want.ts';
import { hasWebhook } from './exclusive.ts';
import { isAwaitedShare, isHook, type Step, writes } from './step.ts';

const byWebhook = /admission webhook "([^"]*)"/;
const byPolicy = /ValidatingAdmissionPolicy/;
const byQuota = /(exceeded|failed) quota/;
/** Missing rights are not reported from a dry run, since the check of rights lists them all together. */
const byRbac = /cannot \w+ resource|attempting to grant/;
/** These are about the dry run or the create-only apply, and not about the object. */
const aboutRequest = /support dry ?run|resourceVersion/i;
const lacksSomething = /not found|not exist|no such|no \w+ with name/i;

/** Whether the object fails the server's own validation, which no setting of the cluster or its namespace changes. */
export function isMalformed({ status, code, serverMessage }: ApiError): boolean {
  if ([byWebhook, byPolicy, aboutRequest].some((words) => words.test(serverMessage))) return false;
  return code === 'limit' || (code === 'invalid' && [400, 422, 500].includes(status));
}

/** Whether `want` would be refused in the same way when its turn comes among `steps`. */
export function isFinal(refusal: ApiError, want: Want, steps: readonly Step[]): boolean {
  const { status, subject, serverMessage: message } = refusal;
  const changes = steps.filter((step) => step.entry.key !== want.key && (writes(step) || isAwaitedShare(step)));
  const crd = `${want.type.plural}.${want.type.group}`;
  if (changes.some(({ entry }) => isCrd(parseKey(entry.key)) && parseKey(entry.key).name === crd)) return false;
  if (isMalformed(refusal)) return !(isImmutable(refusal) && changes.some((step) => mayDelete(step, want)));

  const isAnswer = [400, 403, 422].includes(status) || (status === 404 && subject.kind !== undefined);
  if (!isAnswer || byRbac.test(message) || aboutRequest.test(message)) return false;
  // Kubernetes makes this account a moment after its namespace.
  if (/serviceaccount "default" not found/.test(message)) return false;
  const followsOthers =
    parseOrdering(want).rules.length > 0 || changes.some((step) => isHook(step) && step.phase === 'before');
  if (followsOthers && lacksSomething.test(message)) return false;
  // The app's own webhook may judge otherwise once its server has been upgraded.
  const webhook = byWebhook.exec(message)?.[1];
  if (webhook && steps.some((step) => step.want && hasWebhook(step.want.resource, webhook))) return false;
  if (byPolicy.test(message) && changes.some((step) => isParameter(step, steps))) return false;
  return !changes.some((step) => setsRulesFor(step, want, message) || isNamedIn(message, step, want));
}

/** Whether one of the app's admission policies takes its parameters from objects of this kind. */
function isParameter({ entry }: Step, steps: readonly Step[]): boolean {
  const { kind } = parseKey(entry.key);
  return steps.some(({ want }) => stringAt(want?.resource, 'spec', 'paramKind', 'kind') === kind);
}

/** Some charts get past an immutable field with a hook that deletes the object. */
function mayDelete(step: Step, { identity }: Want): boolean {
  if (!isHook(step) || step.phase !== 'before' || !isWorkload(step.want.type)) return false;
  const text = JSON.stringify(step.want.resource.spec).toLowerCase();
  return /\bdelete\b/.test(text) && (text.includes(identity.kind.toLowerCase()) || hasWord(text, identity.name));
}

function setsRulesFor({ entry }: Step, { identity, type }: Want, message: string): boolean {
  const changed = parseKey(entry.key);
  if (changed.group === 'admissionregistration.k8s.io') return byWebhook.test(message) || byPolicy.test(message);
  switch (groupKindOf(changed)) {
    case 'ResourceQuota':
    case 'LimitRange':
      return changed.namespace === identity.namespace && !byWebhook.test(message) && !byPolicy.test(message);
    case 'Namespace':
      return changed.name === identity.namespace && !byQuota.test(message);
    case 'StorageClass.storage.k8s.io':
      return isStorage(type);
    default:
      return false;
  }
}

/** A refusal always names the refused object, so another of the same name counts only if its kind is there too. */
function isNamedIn(message: string, { entry }: Step, { identity }: Want): boolean {
  const { kind, name } = parseKey(entry.key);
  const isAmbiguous = name === identity.name || name === identity.namespace;
  return (
    hasWord(message, name) && (!isAmbiguous || message.toLowerCase().replaceAll(' ', '').includes(kind.toLowerCase()))
  );
}

function hasWord(text: string, name: string): boolean {
  return text.includes(name) && text.split(/[^\w.:-]+/).some((word) => word.replace(/[.:]$/, '') === name);
}
