// Secrets that can be recognised in any output, and the failures that quote them.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { generateX25519Identity, identityToRecipient } from 'age-encryption';
import { expect } from 'vitest';
import { type Cluster, until } from '../support/cluster.ts';
import { folderOf } from '../support/files.ts';

const seed = process.env.STRAKE_TEST_SEED ?? '13';

/** Gives each input a value of two random halves, around characters that every encoding treats in its own way. */
export class Canaries {
  readonly #halves = new Map<string, string>();

  plant(input: string): string {
    const random = createHash('sha256').update(`${seed} ${input}`).digest('hex');
    const halves = [`q${random.slice(0, 7)}`, `z${random.slice(7, 14)}`];
    for (const half of halves) this.#halves.set(half, input);
    const awkward = ['"', '&', ' ', '/', '<', '%', "'", '+', 'é'];
    return halves.join([0, 1, 2].map((at) => awkward[Number.parseInt(random[20 + at], 16) % awkward.length]).join(''));
  }

  /** Fails on any half of any canary, in the clear or in base64. */
  expectNoneIn(output: unknown): void {
    const text = typeof output === 'string' ? output : JSON.stringify(output);
    const decoded = (text.match(/[A-Za-z\d+/]{12,}/g) ?? []).flatMap((run) =>
      [0, 1, 2, 3].map((at) => Buffer.from(run.slice(at), 'base64').toString('latin1')),
    );
    const all = [text, ...decoded].join('\n');
    const leaked = [...this.#halves].filter(([half]) => all.includes(half)).map(([, input]) => input);
    expect(leaked, text).toEqual([]);
  }

  /** The output has quoted a canary, and shows none. */
  expectMaskedIn(output: unknown): void {
    this.expectNoneIn(output);
    expect(JSON.stringify(output)).toContain('masked');
  }
}

export const ageKey = await generateX25519Identity();
const recipient = await identityToRecipient(ageKey);

export function encrypted(text: string, ...flags: string[]): string {
  const args = ['--disable-version-check', '-e', '--age', recipient, ...flags, 'a.yml'];
  return execFileSync('sops', args, { cwd: folderOf({ 'a.yml': text }), encoding: 'utf8' });
}

/** The server denies a ConfigMap or Secret `denied` with a 403 and warns of `warned`, and quotes their `data.said` in both. */
export async function addPolicies(cluster: Cluster): Promise<void> {
  const apiVersion = 'admissionregistration.k8s.io/v1';
  const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': cluster.namespace } };
  for (const [target, action] of Object.entries({ warned: 'Warn', denied: 'Deny' })) {
    const metadata = { name: `${cluster.namespace}-${target}` };
    const rule = {
      apiGroups: [''],
      apiVersions: ['v1'],
      operations: ['CREATE', 'UPDATE'],
      resources: ['configmaps', 'secrets'],
      resourceNames: [target],
    };
    const validations = [
      { expression: 'false', reason: 'Forbidden', messageExpression: "'plain text: ' + object.data.said" },
    ];
    const spec = { matchConstraints: { namespaceSelector, resourceRules: [rule] }, validations };
    await cluster.create({ apiVersion, kind: 'ValidatingAdmissionPolicy', metadata, spec });
    const binding = { policyName: metadata.name, validationActions: [action] };
    await cluster.create({ apiVersion, kind: 'ValidatingAdmissionPolicyBinding', metadata, spec: binding });
  }
  const probe = ['create', 'configmap', 'denied', '--from-literal=said=x', '--dry-run=server'];
  await until(async () => (await cluster.kubectl(probe)).code !== 0);
}
