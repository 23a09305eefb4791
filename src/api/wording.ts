// The ways on in a status speak of the fields and annotations of the kind that has it.
import type { Wording } from '../base/index.ts';
import { annotations } from './names.ts';

/** A placeholder is filled by the controller, so a login that is put into it would not last. */
const sourceLogin = (ownSecret: string) => (secret: string) =>
  /-fetch-\d+$/.test(secret)
    ? `in a Secret that is named ${ownSecret}, or have one exported with ${annotations.exportTo}`
    : `in the Secret ${secret}, which has none`;

/** For an App and a PackageInstall. */
export const appWording: Wording = {
  adopt: `with the annotation ${annotations.existing}: adopt`,
  adoptFrom: 'with the raw option --dangerous-override-ownership-of-existing-resources=true',
  allowDataLoss: `with the annotation ${annotations.allowDataLoss}: "true"`,
  allowEmpty: 'with the raw option --dangerous-allow-empty-list-of-resources',
  createNamespace: undefined,
  mapNamespace: (namespace) => `by adding ${namespace}=NAMESPACE to mapNs`,
  dropUnknownFields: `with the annotation ${annotations.unknownFields}: drop`,
  skipCrds: undefined,
  waitLonger: 'with the raw option --wait-timeout',
  retry: 'and wait: it is tried again by itself',
  clusterLogin: 'of the service account, or of the user in the kubeconfig',
  chartLogin: "in the source's secretRef",
  sourceLogin: sourceLogin("in the install's annotation ext.packaging.carvel.dev/fetch-<i>-secret-name"),
};

export const repositoryWording: Wording = { ...appWording, sourceLogin: sourceLogin('in secretRef (--secret-ref)') };

export const releaseWording: Wording = {
  ...appWording,
  adopt: 'with spec.forProvider.takeOwnership',
  adoptFrom: undefined,
  allowEmpty: undefined,
  createNamespace: 'by leaving spec.forProvider.skipCreateNamespace unset',
  mapNamespace: undefined,
  dropUnknownFields: undefined,
  skipCrds: 'with spec.forProvider.skipCRDs',
  waitLonger: 'with spec.forProvider.waitTimeout',
  clusterLogin: 'of the service account, or those in the provider config',
  chartLogin: 'in spec.forProvider.chart.pullSecretRef',
};
