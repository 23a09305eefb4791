import type { Wording } from '../base/index.ts';

/** The flag that offers each of the engine's remedies. */
export const flagWording: Wording = {
  adopt: 'with --existing adopt',
  adoptFrom: (app) => `with --adopt-from ${app}`,
  allowDataLoss: 'with --dangerous-allow-data-loss',
  allowEmpty: 'with --dangerous-allow-empty-list-of-resources',
  createNamespace: 'with --create-namespace',
  mapNamespace: (namespace) => `with --map-ns ${namespace}=NAMESPACE`,
  dropUnknownFields: undefined,
  skipCrds: 'with --skip-crds',
  waitLonger: 'with --wait-timeout',
  retry: 'and run the command again',
  clusterLogin: "of this context's user in the kubeconfig, or sign in again",
  chartLogin: 'with --username and --password; for a registry, docker login will do',
  sourceLogin: (secret) => `in the Secret ${secret}, which has none`,
};
