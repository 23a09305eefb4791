import { findKeepers } from '../../deploy/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';

/** The labels and annotations by which other tools mark what they keep, and would put back. */
const marks = {
  'argocd.argoproj.io/tracking-id': 'an Argo CD application',
  'kustomize.toolkit.fluxcd.io/name': 'a Flux Kustomization',
  'olm.managed': 'the Operator Lifecycle Manager',
  'addonmanager.kubernetes.io/mode': "the cluster's add-on manager",
};

/** The app, release or tool whose own object a CRD is, if any. */
export async function keeperOf(client: KubeClient, crd: LiveObject, signal: AbortSignal): Promise<string | undefined> {
  const { labels, annotations, ownerReferences: [owner] = [] } = crd.metadata;
  const [app] = (await findKeepers(client, [crd], signal)).values();
  const tool = Object.entries(marks).find(([mark]) => mark in { ...labels, ...annotations });
  return app?.description ?? (owner ? `${owner.kind} ${owner.name}` : tool?.[1]);
}
