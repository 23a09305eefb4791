import { join } from 'node:path';
import { expect } from 'vitest';
import { yamlOf } from '../controller/support.ts';
import { anInstall, aPackage } from '../packaging/objects.ts';
import { createAll, grantDeployer, untilVersion } from '../packaging/support.ts';
import { chart, helm } from '../releases/support.ts';
import { type Cluster, until } from '../support/cluster.ts';
import type { Visitor } from '../support/dashboard.ts';
import { folderOf } from '../support/files.ts';

export const node = (annotations: Record<string, string>) =>
  Object.fromEntries(Object.entries(annotations).map(([name, value]) => [`sandbox.strake.dev/${name}`, value]));

export const reading = (apiGroup: string, ...resources: string[]) => ({
  apiGroups: [apiGroup],
  resources,
  verbs: ['get', 'list', 'watch'],
});

/** A version of the test package that deploys these as well. */
export const packageWith = (version: string, resources: object[], more = {}) =>
  aPackage(version, { files: { 'more.yml': yamlOf(resources) }, ...more });

/** Installs the first of these packages as `web`. */
export async function installPackage(cluster: Cluster, packages, spec = {}) {
  await grantDeployer(cluster);
  await createAll(cluster, ...packages, anInstall('web', packages[0].spec.version, spec));
  await untilVersion(cluster, 'web', packages[0].spec.version);
}

export async function deployFromCli(cluster: Cluster, name: string, resources: object[], ...flags: string[]) {
  const { code, stderr } = await cluster.strake(['deploy', '-a', name, '-f', '-', '-y', ...flags], {
    input: yamlOf(resources),
  });
  expect(code, stderr).toBe(0);
}

export const chartFile = (archive = chart()) => join(folderOf({ 'demo.tgz': archive }), 'demo.tgz');

export const installWithHelm = (cluster: Cluster, name: string, archive = chart(), ...flags: string[]) =>
  helm(cluster, 'upgrade', '--install', name, chartFile(archive), ...flags);

/** The rows and the status that a list's updates add up to. */
export function listingOf(updates) {
  const rows = new Map();
  for (const update of updates) {
    for (const id of update.removed) rows.delete(id);
    for (const row of update.rows) rows.set(row.id, row);
  }
  return { rows: [...rows.values()].sort((a, b) => a.name.localeCompare(b.name)), status: updates.at(-1)?.status };
}

/** Waits until a state of the stream matches, and gives it. */
function untilMatching(state: () => object) {
  return (expected: object) =>
    until(() => {
      const now = state();
      expect(now).toMatchObject(expected);
      return now;
    });
}

export async function followList(visitor: Visitor, query: Record<string, string>) {
  const { events } = await visitor.stream(`/api/clusters/test/installs?${new URLSearchParams(query)}`);
  return { events, shows: untilMatching(() => listingOf(events)) };
}

/** One install, as its page sees it and acts on it. */
export async function openInstall(visitor: Visitor, { namespace }: Cluster, kind: string, name = 'web') {
  const path = (part: string, query = {}) =>
    `/api/clusters/test/installs/${kind}/${name}${part}?${new URLSearchParams({ namespace, ...query })}`;
  const resumption = (halt: string) =>
    `/api/clusters/test/deploy/resumption?${new URLSearchParams({ namespace, kind, name, halt })}`;
  const { events, done } = await visitor.stream(path(''));
  const shows = untilMatching(() => Object.assign({}, ...events));
  return {
    ...{ path, resumption, events, done, shows },
    read: (part: string, query = {}) => visitor.ok(path(`/${part}`, query)),
    change: (part: string, body = {}) => visitor.ok(path(`/${part}`), { body }),
    attempt: (part: string, body = {}) => visitor.call(path(`/${part}`), { body }),
    async delete(choice = {}) {
      const { digest } = await visitor.ok(path('/deletion', choice));
      return visitor.ok(path('/delete'), { body: { digest, ...choice } });
    },
    /** Ends a `pause` or a `hold`, and gives the review. */
    async resume(halt: string, consent = {}) {
      const review = await visitor.ok(resumption(halt));
      await visitor.ok(resumption(halt), { body: { digest: review.digest, ...consent } });
      return review;
    },
    async rollBack(revision: number) {
      const { digest } = await visitor.ok(path('/rollback', { revision }));
      return visitor.ok(path('/rollback'), { body: { digest, revision } });
    },
  };
}

/** Has the API server deny, in the test's namespace, each of these resources for which the CEL expression is false. */
export async function admitOnly(cluster: Cluster, resources: string[], expression: string, denied: object) {
  const [apiVersion, metadata] = ['admissionregistration.k8s.io/v1', { name: `${cluster.namespace}-${resources[0]}` }];
  const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': cluster.namespace } };
  const rule = { apiGroups: ['*'], apiVersions: ['*'], operations: ['CREATE', 'UPDATE'], resources };
  const validations = [{ expression, reason: 'Forbidden', message: 'against the house rules' }];
  const spec = { matchConstraints: { namespaceSelector, resourceRules: [rule] }, validations };
  await cluster.create({ apiVersion, kind: 'ValidatingAdmissionPolicy', metadata, spec });
  const binding = { policyName: metadata.name, validationActions: ['Deny'] };
  await cluster.create({ apiVersion, kind: 'ValidatingAdmissionPolicyBinding', metadata, spec: binding });
  const probe = () => cluster.kubectl(['create', '--dry-run=server', '-f', '-'], { input: JSON.stringify(denied) });
  await until(async () => (await probe()).stderr.includes('house rules'));
}

export const namesOf = (objects) => objects.map(({ kind, name }) => `${kind} ${name}`).sort();

export const textOf = (changes) =>
  changes.flatMap(({ lines }) => lines.map(([sign, text]) => `${sign} ${text.trim()}`)).join('\n');
