// Advice from the engine, and that which the controller wrote into a status, is meant for someone with a kubeconfig, a
// manifest or a command line. The pages have none of these.
import { sentence } from './text.ts';

const repositoryLogin = "in the repository's settings, under Repositories";

const rewordings: [RegExp, string][] = [
  [/that the kubeconfig and its context are the ones you mean/, 'that its address is right'],
  [/(of )?the server in the kubeconfig/, "$1the cluster's address"],
  [/certificate-authority and tls-server-name in the kubeconfig/, 'certificate authority and the name in its address'],
  [/proxy-url in the kubeconfig/, 'the proxy that is set for this cluster'],
  [/or of the user in the kubeconfig/, 'or those that the install has for its cluster'],
  [/in a Secret that is named in secretRef \(--secret-ref\)/, repositoryLogin],
  [/name a Secret with a login in the source's secretRef/, `give a login ${repositoryLogin}`],
  [/which come from the source's secretRef/, `which for a repository are in its settings, under Repositories`],
  [/in the source's secretRef|in spec\.forProvider\.chart\.pullSecretRef/, repositoryLogin],
  [/, by --registry-ca-cert-path, or in SSL_CERT_FILE/, ''],
  [/, with --values-file/, ', with strake package installed update'],
  [/^strake list -A shows.*/, 'it may lie in another namespace, or have been deleted'],
];

/** A way on, as a sentence about what the pages have. */
export function advice(wayOn: string): string {
  return sentence(rewordings.reduce((text, [theirs, ours]) => text.replace(theirs, ours), wayOn));
}
