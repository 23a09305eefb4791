/** Its packages are on offer in every namespace, unless the controller names another: see `globalNamespaceOf`. */
export const globalNamespace = 'kapp-controller-packaging-global';

/** On the Lease of each replica of the controller. */
export const replicaLabel = 'strake.dev/replica';

/** In the controller's namespace. */
export const dashboardSecrets = {
  clusters: 'strake-clusters',
  session: 'strake-dashboard-session',
  oidc: 'strake-dashboard-oidc',
} as const;

export const finalizers = {
  app: 'finalizers.kapp-ctrl.k14s.io/delete',
  packageInstall: 'finalizers.packageinstall.packaging.carvel.dev/delete',
  packageRepository: 'finalizers.packagerepository.packaging.carvel.dev/delete',
  formerPackageRepository: 'finalizers.packaging.carvel.dev/delete',
  release: 'finalizer.managedresource.crossplane.io',
  providerConfig: 'in-use.crossplane.io',
  helmRepository: 'strake.dev/helm-repository',
} as const;

export const annotations = {
  /** The ownership policy; on a Package, the loosest one that its author allows. */
  existing: 'strake.dev/existing',
  /** Consent, as `"true"`, to pruning claims and CRDs that have instances. */
  allowDataLoss: 'strake.dev/allow-data-loss',
  /** `drop` leaves out the fields of rendered resources that the cluster does not know, as kapp does. */
  unknownFields: 'strake.dev/unknown-fields',
  /** A list in YAML, like a kapp Config's `yieldRules`: the fields and field managers that are not repaired. */
  yieldRules: 'strake.dev/yield-rules',
  /** A duration: how long a deletion waits for an identity or a cluster that is gone. */
  deletionTimeout: 'strake.dev/deletion-timeout',
  /** A new value starts a run; `status.lastHandledRequest` repeats it when that run has ended. */
  reconcileRequest: 'strake.dev/reconcile-request',
  /** On a PackageInstall: the `id` of the pending upgrade that may go ahead. */
  approved: 'strake.dev/approved',
  /** On a PackageInstall: `"false"` deploys values that the Package's schema would refuse. */
  checkValues: 'strake.dev/check-values',
  /** The other namespaces whose installs may depend on this one, with commas between, or `*`. */
  dependantsFrom: 'strake.dev/dependants-from',
  /** On a pull Secret in the controller's namespace: the namespaces that get its logins, as patterns with commas. */
  exportTo: 'strake.dev/export-to',
  /** On a Secret: the only servers that its login is sent to, with commas between. */
  loginFor: 'strake.dev/login-for',
  /** On a Secret that the dashboard made: the repository whose login it is, as `helm/NAME` or `carvel/NAME`. */
  loginOf: 'strake.dev/login-of',
  /** On a Package or PackageMetadata: the source that its repository fetched. */
  origin: 'strake.dev/origin',

  // On the App of a PackageInstall.
  packageRefName: 'packaging.carvel.dev/package-ref-name',
  packageVersion: 'packaging.carvel.dev/package-version',
  manuallyControlled: 'ext.packaging.carvel.dev/manually-controlled',

  // On a PackageInstall.
  downgradable: 'packaging.carvel.dev/downgradable',
  ignoreKubernetesVersion: 'packaging.carvel.dev/ignore-kubernetes-version-selection',
  ignoreControllerVersion: 'packaging.carvel.dev/ignore-kapp-controller-version-selection',

  // On a Package or PackageMetadata.
  repositoryRef: 'packaging.carvel.dev/package-repository-ref',
  revision: 'packaging.carvel.dev/revision',

  // On a Release.
  externalName: 'crossplane.io/external-name',
  paused: 'crossplane.io/paused',
  pollInterval: 'crossplane.io/poll-interval',
  reconcileRequestedAt: 'crossplane.io/reconcile-requested-at',
  argoTracking: 'argocd.argoproj.io/tracking-id',
  /** The HelmRepository whose address and login it follows, as `namespace/name`. */
  helmRepository: 'strake.dev/helm-repository',
  /** A digest of the address and login that it was last given. It tells the repository's changes from anyone else's. */
  followedAddress: 'strake.dev/followed-address',
  /** On a ClusterProviderConfig: the namespaces whose Releases may use it, as patterns with commas. */
  allowedNamespaces: 'strake.dev/allowed-namespaces',

  /** On `strake-config`, from a controller that has been given another global namespace. */
  globalNamespace: 'strake.dev/packaging-global-namespace',
  /** On `strake-config`: the controller's copy of `kappDeployRawOptions`, for users who may not read the original. */
  deployRawOptions: 'strake.dev/deploy-raw-options',
  /** On a Namespace. */
  excludeGlobalPackages: 'kapp-controller.carvel.dev/exclude-global-packages',
  /** On a Secret that is to be filled with registry credentials. */
  pullSecretPlaceholder: 'secretgen.carvel.dev/image-pull-secret',
} as const;
