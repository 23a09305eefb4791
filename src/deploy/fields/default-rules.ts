// The fields that yield in every app: those of kapp's default rules, and those that platforms are known to rewrite.
// kapp's other defaults keep what the cluster adds to a manifest, such as a Service's address. Server-side apply does that.
import { type Json, type JsonObject, objectAt, objectsAt, stringAt } from '../../base/index.ts';
import { identityOf, type Resource } from '../../manifest/index.ts';
import type { HeldField, RebaseRule } from '../config/config.ts';
import { eachItem, expand } from '../config/path-pattern.ts';
import {
  isApiService,
  isConfigMap,
  isCrd,
  isSecret,
  isServiceAccount,
  isWebhookConfiguration,
  type KindTest,
} from '../kinds.ts';
import { kappAnnotation } from '../prepare/annotations.ts';
import { isDeployTool, isHelm } from './managers.ts';
import { isSame } from './yielding.ts';

const ofKind =
  (...tests: KindTest[]) =>
  (resource: Resource) =>
    tests.some((test) => test(identityOf(resource)));

export const defaultRules: readonly RebaseRule[] = [
  // secretgen-controller, or Strake's own, fills in a placeholder pull Secret.
  {
    type: 'copy',
    matches: (resource) =>
      resource.metadata.annotations?.['secretgen.carvel.dev/image-pull-secret'] !== undefined &&
      kappAnnotation(resource, 'disable-default-secretgen-rebase-rules') === undefined &&
      isSecret(identityOf(resource)),
    sources: ['existing', 'new'],
    pathsIn: (root) => [
      ...expand(root, ['data', '.dockerconfigjson']),
      ...expand(root, ['metadata', 'annotations', 'secretgen.carvel.dev/status']),
    ],
  },
  // An operator fills in the empty keys of a Secret, most often with its webhook's certificate.
  {
    type: 'yield',
    matches: ofKind(isSecret),
    paths: [['data']],
    resolve: ({ wanted, live, managers }) => (wanted === '' && !managers.every(isPredecessor) ? live : undefined),
  },
  // cert-manager, OpenShift, istiod and many operators inject the authority of a webhook's server.
  {
    type: 'yield',
    matches: ofKind(isWebhookConfiguration, isApiService, isCrd),
    paths: [
      ['webhooks', eachItem, 'clientConfig', 'caBundle'],
      ['spec', 'caBundle'],
      ['spec', 'conversion', 'webhook', 'clientConfig', 'caBundle'],
    ],
    resolve: (field, manifest) => (asksForInjection(manifest) || isPlaceholder(field) ? field.live : undefined),
  },
  // OpenShift injects authorities into a ConfigMap that asks for them.
  {
    type: 'yield',
    matches: (resource) => isConfigMap(identityOf(resource)) && asksForInjection(resource),
    paths: [
      ['data', 'service-ca.crt'],
      ['data', 'ca-bundle.crt'],
    ],
  },
  // istiod turns its validation on once it can answer.
  {
    type: 'yield',
    matches: ofKind(isWebhookConfiguration),
    paths: [['webhooks', eachItem, 'failurePolicy']],
    managers: ['pilot-discovery', 'istiod*'],
    resolve: ({ live }) => (live === 'Fail' ? live : undefined),
  },
  // AKS keeps every webhook away from its own namespaces.
  {
    type: 'yield',
    matches: ofKind(isWebhookConfiguration),
    paths: [
      ['webhooks', eachItem, 'namespaceSelector'],
      ['webhooks', eachItem, 'objectSelector'],
    ],
    managers: ['admissionsenforcer'],
    resolve: withExclusionsOfAks,
  },
  // OpenShift gives each service account a pull Secret for its own registry.
  {
    type: 'yield',
    matches: ofKind(isServiceAccount),
    paths: [['imagePullSecrets']],
    whoeverHolds: true,
    resolve: withPullSecretsOfOpenShift,
  },
];

/** What these wrote came from an earlier manifest. Not so kubectl, with which people fill in a Secret by hand. */
function isPredecessor(manager: string): boolean {
  return manager === 'kapp' || isHelm({ manager });
}

const injectionRequest =
  /^((cert-manager\.io|certmanager\.k8s\.io)\/inject-|(service\.(alpha|beta)|config)\.openshift\.io\/inject-.*cabundle$)/;

function asksForInjection({ metadata: { labels, annotations } }: Resource): boolean {
  const marks = Object.entries({ ...labels, ...annotations });
  return marks.some(([name, value]) => injectionRequest.test(name) && value !== 'false');
}

/** Charts write nothing, empty text or an encoded line break. What an earlier manifest set was not injected. */
function isPlaceholder({ wanted, managers }: HeldField): boolean {
  if (typeof wanted !== 'string') return !managers.every(isDeployTool);
  return !Buffer.from(wanted, 'base64').includes('-----BEGIN');
}

const exclusionsOfAks = {
  managed: { key: 'kubernetes.azure.com/managedby', operator: 'NotIn', values: ['aks'] },
  controlPlane: { key: 'control-plane', operator: 'NotIn', values: ['true'] },
  /** What AKS added before `controlPlane`. Many charts have it as their own. */
  formerControlPlane: { key: 'control-plane', operator: 'DoesNotExist' },
};

function withExclusionsOfAks({ wanted, live }: HeldField): Json {
  const { managed, controlPlane, formerControlPlane } = exclusionsOfAks;
  const present = objectsAt(live, 'matchExpressions');
  const added = [managed, present.some((item) => isSame(item, controlPlane)) ? controlPlane : formerControlPlane];
  const isOfAks = (item: JsonObject) => added.some((exclusion) => isSame(item, exclusion));
  const matchExpressions = withAdditions(objectsAt(wanted, 'matchExpressions'), present, isOfAks);
  // The server stores no empty map or list.
  const parts = Object.entries({ ...objectAt(wanted), matchExpressions });
  return Object.fromEntries(parts.filter(([, part]) => Object.keys(part ?? {}).length > 0));
}

/** A list that is neither in the manifest nor ours is left to the usual rules, since others may have put more into it. */
function withPullSecretsOfOpenShift({ wanted, live, isOurs }: HeldField, { metadata: { name = '' } }: Resource) {
  // A long name is cut short, and a hash is put after it.
  const start = name.length > 47 ? name.slice(0, 38) : `${name}-dockercfg-`;
  const isOfOpenShift = (item: JsonObject) => {
    const secret = stringAt(item, 'name') ?? '';
    return secret.startsWith(start) && secret.includes('-dockercfg-');
  };
  const present = objectsAt(live);
  return (wanted || isOurs) && present.some(isOfOpenShift)
    ? withAdditions(objectsAt(wanted), present, isOfOpenShift)
    : undefined;
}

/** The manifest's items and the platform's. Where the live list holds just those, its order stays too. */
function withAdditions(wanted: JsonObject[], live: JsonObject[], isAdded: (item: JsonObject) => boolean): JsonObject[] {
  const added = live.filter((item) => isAdded(item) && !wanted.some((own) => isSame(own, item)));
  const rest = live.filter((item) => !added.includes(item));
  return isSame(rest, wanted) ? live : [...wanted, ...added];
}
