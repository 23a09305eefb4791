import { join } from 'node:path';
import { expect } from 'vitest';
import { appIn, describeWrite } from '../deploy/support.ts';
import { folderOf } from '../support/files.ts';

export const newPlanFile = () => join(folderOf(), 'shop.plan');

/** The digest that a diff has printed. */
export function digestIn({ code, stdout, stderr }) {
  expect([0, 3], stderr).toContain(code);
  return /^Digest: ([\da-f]{32})$/m.exec(stdout)[1];
}

/** Saves the plan of some resources, and gives its file. */
export async function savePlan(cluster, resources, flags = []) {
  const file = newPlanFile();
  digestIn(await appIn(cluster).diff(resources, ['--save', file, ...flags]));
  return file;
}

/** Applies a plan through a proxy, and gives the outcome with every write. */
export async function applyPlan(cluster, file, flags = [], options = {}) {
  const proxy = await cluster.proxy();
  const result = await cluster.strake(['deploy', '--plan', file, ...flags], {
    ...options,
    kubeconfig: proxy.kubeconfig,
  });
  return { ...result, writes: proxy.writes().map(describeWrite) };
}
