import { StrakeError } from '../../../../base/index.ts';
import type { Kubeconfig } from '../../../../kube/index.ts';
import type { NetworkSettings } from '../../../../sources/index.ts';

export interface CloudRequest {
  kubeconfig: Kubeconfig;
  server: URL;
  /** What the identity's source holds. Without it, the identity is the controller's pod's. */
  secret: string | undefined;
  /** A tenant wrote it, so it may name no file, program or server, and borrow nothing from the pod. */
  forTenant: boolean;
  network: NetworkSettings;
}

export type Token = { value: string; expiresAt: number };
export type Issuer = () => Promise<Token>;

export function refuse(problem: string): never {
  throw new StrakeError(`a namespaced ProviderConfig's identity ${problem}`, {
    code: 'forbidden',
    waysOn: ["have the cluster's manager make a ClusterProviderConfig"],
  });
}

export function contextOf({ contexts, currentContext = '' }: Kubeconfig): { cluster?: string; user?: string } {
  return contexts.get(currentContext) ?? {};
}
