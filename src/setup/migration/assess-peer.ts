// What the dry run has to say of an old controller itself.

import { globalNamespace, specOf } from '../../api/index.ts';
import { clippedLines, objectsAt, stringsAt } from '../../base/index.ts';
import { builtin } from '../../kube/index.ts';
import { identityOf, nameOf } from '../../manifest/index.ts';
import { policyType } from '../install/protection.ts';
import { apiResources } from '../install/resources.ts';
import type { Work } from '../install/work.ts';
import { type CatalogItem, publicNameOf } from './catalog.ts';
import type { Assessment, Finding } from './findings.ts';
import { findCatalogApi, type Peer } from './peers.ts';
import { lostFields } from './schemas.ts';
import type { Stage } from './stage.ts';

export async function assessPeer(
  work: Work,
  stage: Stage,
  peer: Peer,
  catalog: readonly CatalogItem[],
): Promise<Assessment> {
  const findings = [
    ...(await setupFindings(work, stage, peer)),
    ...(await strandedVersions(work, peer)),
    ...(peer.name === 'kapp-controller' ? catalogFindings(catalog) : []),
  ];
  return { subject: peer.name, findings };
}

async function setupFindings({ client, signal }: Work, { runtime }: Stage, peer: Peer): Promise<Finding[]> {
  const findings: Finding[] = [];
  const note = (blocks: boolean, message: string, ...waysOn: string[]) =>
    findings.push({ blocks, topic: 'setup', message, waysOn });
  if (peer.deployments.length === 0) {
    const api = peer.apiService && (await findCatalogApi(client, signal));
    const answers = objectsAt(api?.object, 'status', 'conditions').some(
      ({ type, status }) => type === 'Available' && status === 'True',
    );
    note(
      answers,
      `no Deployment of it was found${answers ? ', and yet its API answers' : ''}`,
      'if it runs in some other way, stop it first',
    );
  }
  for (const { namespace, name, syncedBy } of peer.deployments) {
    if (syncedBy)
      note(
        false,
        `${syncedBy} deploys the Deployment ${namespace}/${name}, and would start it again`,
        'suspend that first, and see that it prunes nothing',
      );
  }
  const ceiling = runtime.settings.ceilings.find(({ policy }) => policy !== 'adopt');
  if (ceiling)
    note(
      true,
      `strake-config limits ownership to ${ceiling.policy}, so the CRDs cannot be taken over`,
      'set that after the move',
    );
  if (peer.globalNamespace && peer.globalNamespace !== globalNamespace)
    note(false, `its global namespace is ${peer.globalNamespace}. Strake will follow that`);
  if (!(await client.discover({ signal })).find(policyType, policyType.version))
    note(
      false,
      'this Kubernetes cannot protect the CRDs: removing the old controller with the tool that installed it would delete every install',
    );
  return findings;
}

async function strandedVersions({ client, signal }: Work, peer: Peer): Promise<Finding[]> {
  const findings: Finding[] = [];
  const definitions = apiResources();
  for (const { metadata } of peer.taken.filter(({ kind }) => kind === builtin.customResourceDefinition.kind)) {
    const crd = await client.get(builtin.customResourceDefinition, { name: metadata.name ?? '' }, { signal });
    const served = objectsAt(
      definitions.find((own) => own.metadata.name === metadata.name),
      'spec',
      'versions',
    ).map(({ name }) => name);
    const stranded = stringsAt(crd, 'status', 'storedVersions').filter((version) => !served.includes(version));
    if (stranded.length > 0)
      findings.push({
        blocks: true,
        topic: 'schema',
        message: `the CRD ${metadata.name} has objects stored as ${stranded.join(', ')}, which Strake does not serve`,
      });
  }
  return findings;
}

function catalogFindings(catalog: readonly CatalogItem[]): Finding[] {
  const definitions = apiResources();
  const lines = (of: (item: CatalogItem) => string[]) =>
    catalog.flatMap((item) => of(item).map((line) => `${nameOf(identityOf(item.copy))}: ${line}`));
  const finding = (blocks: boolean, message: string, details: string[]): Finding[] =>
    details.length > 0 ? [{ blocks, topic: 'schema', message, details: clippedLines(details, 20) }] : [];
  const lost = ({ stored, copy: { apiVersion, kind } }: CatalogItem) =>
    lostFields(definitions, { ...stored, apiVersion, kind }, '').flatMap(({ details = [] }) => details);
  const renamed = ({ copy }: CatalogItem) =>
    publicNameOf(copy) === copy.metadata.name ? [] : [`was ${publicNameOf(copy)}`];
  return [
    ...finding(
      true,
      "its catalog has entries that Strake's CRDs refuse",
      lines(({ copy }) => specOf(copy).problems),
    ),
    ...finding(false, "its catalog has fields that Strake's CRDs lack, which would be lost", lines(lost)),
    ...finding(
      false,
      'Packages get other names where a CRD cannot have theirs. Installs are not affected; whoever applies one by hand must use the new name',
      lines(renamed),
    ),
  ];
}
