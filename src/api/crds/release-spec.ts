import { managementActions } from '../releases.ts';
import { dependsOn, rollbackLimit } from './app-spec.ts';
import { connectionFields, objectRef } from './connection.ts';
import { choice, doc, flag, freeForm, list, object, type Schema, text } from './schema.ts';

/** Names a provider config, in the manner of either group. */
export function providerConfigRef(namespaced: boolean): Schema {
  if (namespaced)
    return object({ kind: doc('ProviderConfig or ClusterProviderConfig.', text), name: text }, ['kind', 'name']);
  const resolution = { ...choice('Required', 'Optional'), default: 'Required' };
  const policy = object({ resolution, resolve: choice('Always', 'IfNotPresent') });
  return object({ name: text, policy: doc('Has no effect.', policy) }, ['name']);
}

function chart(namespaced: boolean): Schema {
  return object({
    repository: doc('An https://, oci:// or s3:// address.', text),
    name: doc("The chart's name in its repository.", text),
    version: doc('Exact, or a range that is followed. Without one, the highest is installed and then kept.', text),
    url: doc("The archive's own address. It wins over repository.", text),
    digest: doc("Of the chart's manifest in a registry.", { ...text, pattern: '^sha256:[a-f0-9]{64}$' }),
    pullSecretRef: doc(
      'A Secret with username and password, a token, a Docker config or S3 keys.',
      objectRef(namespaced, { namespace: text }),
    ),
    configMapRef: doc(
      'A packed chart in a ConfigMap. It wins over any address.',
      objectRef(namespaced, { key: doc('Needed if there are several.', text) }),
    ),
  });
}

function parameters(namespaced: boolean): Schema {
  const selector = objectRef(namespaced, {
    key: doc('The key to read.', text),
    optional: doc('Goes on without it if the object or the key is missing.', flag),
  });
  const source = object({
    configMapKeyRef: doc('A key of a ConfigMap.', selector),
    secretKeyRef: doc('A key of a Secret.', selector),
  });
  const assignment = object(
    {
      name: doc('A path such as image.tag.', text),
      value: doc('The text after the = sign.', text),
      valueFrom: doc("In place of value. A Secret's is taken as it stands.", source),
    },
    ['name'],
  );
  const fields = {
    chart: doc('Where the chart comes from.', chart(namespaced)),
    namespace: doc('Where the release and its record go.', text),
    skipCreateNamespace: doc('Does not make that namespace if it is missing.', flag),
    skipCRDs: doc("Leaves out the chart's crds folder.", flag),
    wait: doc('Holds post-hooks back until the objects are healthy. Ready waits for health either way.', flag),
    waitTimeout: doc('For hooks and health; 5m by default.', text),
    valuesFrom: doc('Values files, under the key values.yaml by default. Later ones win.', list(source)),
    values: doc('Wins over valuesFrom.', freeForm),
    set: doc("As Helm's --set. Wins over values.", list(assignment)),
    patchesFrom: doc('Lists of kustomize patches, under the key patch.yaml by default.', list(source)),
    kappConfig: doc('The sections of a kapp Config, such as waitRules and rebaseRules.', freeForm),
    insecureSkipTLSVerify: doc("Does not check the certificate of the chart's server.", flag),
    plainHTTP: doc('Reaches the registry without TLS.', flag),
    takeOwnership: doc('Adopts objects that no app or release holds, until one deploy has succeeded.', flag),
    maxHistory: doc('Revisions to keep; 0 keeps all.', { type: 'integer', default: 20 }),
    ssaForceConflicts: doc("Has no effect: the chart's fields always win.", flag),
  };
  return object(fields, namespaced ? ['chart'] : ['chart', 'namespace']);
}

export function releaseSpec(namespaced: boolean): Schema {
  const defaultConfig = { ...(namespaced && { kind: 'ClusterProviderConfig' }), name: 'default' };
  const ofKind: Record<string, Schema> = namespaced
    ? { serviceAccountName: doc('Deploys as this account, and with no provider config.', text) }
    : {
        deletionPolicy: doc('With Orphan, deleting this object leaves the release standing.', {
          ...choice('Orphan', 'Delete'),
          default: 'Delete',
        }),
      };
  const fields = {
    forProvider: doc('The chart, its values, and how it is installed.', parameters(namespaced)),
    providerConfigRef: doc('The cluster that it goes to, and who it is there.', {
      ...providerConfigRef(namespaced),
      default: defaultConfig,
    }),
    managementPolicies: doc('What the controller may do. An empty list pauses.', {
      ...list(choice(...managementActions, '*')),
      default: ['*'],
    }),
    rollbackLimit,
    rollback: doc(
      'Holds the release at this revision of its history until it is taken out.',
      object({ revision: doc('Its number in the history.', { type: 'integer', minimum: 1 }) }, ['revision']),
    ),
    dependsOn,
    ...connectionFields(namespaced),
    ...ofKind,
  };
  return object(fields, ['forProvider']);
}
