// Removing a former controller with the tool that installed it would delete its CRDs, and with them every install.
import { fieldManager } from '../../deploy/index.ts';
import { apiVersionOf, builtin, type ResourceType } from '../../kube/index.ts';
import type { Resource } from '../../manifest/index.ts';
import { listServed } from './presence.ts';
import { amend, type Work } from './work.ts';

/** A CRD or Namespace with this label cannot be deleted. */
export const protectedLabel = 'strake.dev/protected';

const name = 'strake-protected';

const admission = (kind: string, plural: string): ResourceType => ({
  ...builtin.clusterRole,
  group: 'admissionregistration.k8s.io',
  kind,
  plural,
});

export const policyType = admission('ValidatingAdmissionPolicy', 'validatingadmissionpolicies');
export const bindingType = admission('ValidatingAdmissionPolicyBinding', 'validatingadmissionpolicybindings');
const protectedTypes = [builtin.customResourceDefinition, builtin.namespace];

/** Kubernetes before 1.30 has no such policies, and gets none. */
export async function protect({ client, signal }: Work): Promise<void> {
  if (!(await client.discover({ fresh: true, signal })).find(policyType, policyType.version)) return;
  const apply = (type: ResourceType, spec: Resource['spec']) =>
    client.apply(
      type,
      { apiVersion: apiVersionOf(type), kind: type.kind, metadata: { name }, spec },
      { fieldManager, signal },
    );
  const resourceRules = protectedTypes.map(({ group, plural }) => ({
    apiGroups: [group],
    apiVersions: ['*'],
    resources: [plural],
    operations: ['DELETE'],
  }));
  const message = `Strake now uses this, and deleting it would delete installs. If you mean it, remove its label ${protectedLabel}`;
  await apply(policyType, {
    matchConstraints: { resourceRules, objectSelector: { matchLabels: { [protectedLabel]: 'true' } } },
    validations: [{ expression: 'false', message, reason: 'Forbidden' }],
  });
  await apply(bindingType, { policyName: name, validationActions: ['Deny'] });
}

/** The labels go too, since that takes effect at once. */
export async function unprotect(work: Work): Promise<void> {
  const { client, signal } = work;
  for (const type of protectedTypes) {
    const objects = await client.list(type, { labels: { [protectedLabel]: true }, metadataOnly: true, signal });
    for (const { metadata } of objects)
      await amend(work, type, metadata, { metadata: { labels: { [protectedLabel]: null } } });
  }
  for (const type of [bindingType, policyType]) {
    const [present] = await listServed(client, type, {
      fieldSelector: `metadata.name=${name}`,
      metadataOnly: true,
      signal,
    });
    if (present) await client.delete(type, { name }, { signal });
  }
}
