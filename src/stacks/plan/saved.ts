// A stack's plan as a file, and its digest.
import { hash } from 'node:crypto';
import { canonicalJson, mapConcurrently } from '../../base/index.ts';
import type { AppRef, Snapshot } from '../../deploy/index.ts';
import type { ReleasePolicy } from '../../helm/index.ts';
import type { PlanFile } from '../../installs/index.ts';
import type { Key, Resource } from '../../manifest/index.ts';
import { isSecretOutput, type OutputField } from '../outputs.ts';
import { sharedKeys } from './claims.ts';
import { broughtBy } from './plan-app.ts';
import type { StackPlan, TargetPlan } from './plan-stack.ts';

export type SavedStack = PlanFile<Outline>;

/** All but the apps' own plans. */
interface Outline {
  stack: string;
  /** The consent and the settings that deletions were planned with. */
  policy: Pick<ReleasePolicy, 'allowDataLoss' | 'skipHooks'>;
  targets: TargetOutline[];
}

export interface TargetOutline extends Pick<TargetPlan['target'], 'name' | 'context' | 'wave' | 'soakMs'> {
  apps: AppOutline[];
  assumed: AppRef[];
  removals: { name: string; app: AppRef; needs: string[]; claimed: Key[]; snapshot: Snapshot }[];
  /** The objects that several apps write, on this target or on another in its cluster. */
  shared: Key[];
}

export interface AppOutline {
  name: string;
  app: AppRef;
  needs: string[];
  waitsFor?: string;
  /** The CRDs and Namespaces that it writes. */
  brings: Resource[];
  /** The outputs that must come out as they were planned with, once their apps have been changed. */
  relies: { name: string; output: OutputField; hash: string }[];
}

export const hashOf = (value: unknown) => hash('sha256', canonicalJson(value));

/** The apps' digests are safe to post, and all else in it is in the stack file. */
export function combinedDigest(stack: string, targets: readonly Digested[]): string {
  const listed = (apps: Digested['apps']) => apps.map(({ name, needs, digest }) => [name, needs, digest]).sort();
  const parts = targets.map(({ name, wave, soakMs, apps, removals }) => [
    name,
    wave,
    soakMs,
    listed(apps),
    listed(removals),
  ]);
  return hashOf([stack, parts]).slice(0, 32);
}

export interface Digested {
  name: string;
  wave: number;
  soakMs: number;
  apps: { name: string; needs: readonly string[]; digest?: string }[];
  removals: Digested['apps'];
}

export async function digestOf({ stack, targets }: StackPlan): Promise<string> {
  const digested = targets.map(async ({ target, apps, removals }) => ({
    ...target,
    apps: await mapConcurrently(apps, 8, async (app) => ({ ...app, digest: await app.plan?.digest() })),
    removals: await mapConcurrently(removals, 8, async (one) => ({ ...one, digest: await one.proposal.digest() })),
  }));
  return combinedDigest(stack, await Promise.all(digested));
}

export async function saveStack(plan: StackPlan, { allowDataLoss, skipHooks }: ReleasePolicy): Promise<SavedStack> {
  const planned = plan.targets.flatMap(({ target, apps }) => apps.map((app) => ({ ...app, target: target.name })));
  const apps = await mapConcurrently(planned, 8, async ({ target, plan, reads }) => {
    const saved = await plan?.save();
    const holdsSecrets = saved?.holdsSecrets || reads.some(({ output }) => isSecretOutput(output));
    return saved ? { target, plan: { ...saved, holdsSecrets } } : [];
  });
  const targets = await Promise.all(plan.targets.map((target) => outlineOf(target, plan)));
  const extra = { stack: plan.stack, policy: { allowDataLoss, skipHooks }, targets };
  return { kind: 'stack', digest: await digestOf(plan), apps: apps.flat(), extra };
}

async function outlineOf(
  { target, apps, assumed, removals }: TargetPlan,
  { targets }: StackPlan,
): Promise<TargetOutline> {
  const inCluster = targets.flatMap((one) => (one.target.client.server === target.client.server ? one.apps : []));
  const { name, context, wave, soakMs } = target;
  const changing = new Set(apps.flatMap(({ name, plan }) => (plan?.changes.length ? name : [])));
  return {
    ...{ name, context, wave, soakMs, assumed },
    apps: apps.map(({ name, app, needs, plan, waitsFor, reads, outputs }) => ({
      ...{ name, app, needs, waitsFor },
      brings: plan ? broughtBy(plan) : [],
      relies: reads.flatMap(({ name, from, output: { place: _, ...output } }) =>
        plan && changing.has(from.name) ? { name, output, hash: hashOf(outputs.get(name)) } : [],
      ),
    })),
    removals: await mapConcurrently(removals, 8, async ({ name, app, needs, claimed, proposal }) => ({
      ...{ name, app, needs, claimed },
      snapshot: await proposal.snapshot(),
    })),
    shared: [...sharedKeys(inCluster.flatMap(({ plan }) => plan ?? []))],
  };
}
