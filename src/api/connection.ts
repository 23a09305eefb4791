/** One field of one object, to be published under a key. */
export type ConnectionDetail = {
  apiVersion?: string;
  kind?: string;
  name?: string;
  namespace?: string;
  /** Such as `status.loadBalancer.ingress[0].ip` or `data[tls.crt]`. */
  fieldPath?: string;
  toConnectionSecretKey?: string;
  skipPartOfReleaseCheck?: boolean;
};

/** Only a cluster-scoped object names a namespace. */
export type ObjectRef = { name: string; namespace?: string };

export type VaultRef = {
  address: string;
  path: string;
  mount?: string;
  kvVersion?: 1 | 2;
  /** Vault's own, not Kubernetes'. */
  namespace?: string;
  tokenSecretRef: ObjectRef & { key?: string };
};

/** What a Release, an App or a PackageInstall publishes, and where. */
export type ConnectionSpec = {
  connectionDetails?: ConnectionDetail[];
  writeConnectionSecretToRef?: ObjectRef;
  writeConnectionDetailsToVault?: VaultRef;
};
