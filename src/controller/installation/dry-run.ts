import { clippedLines } from '../../base/index.ts';
import { diffLines, type ObjectDiff, type RunCallbacks } from '../../deploy/index.ts';
import { type DesiredState, planInstall } from '../../installs/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { nameOf, parseKey } from '../../manifest/index.ts';
import { type Report, troubleOf } from '../pipeline/index.ts';
import type { InstallationStatus } from './deployable.ts';
import { healthOf } from './health.ts';

/** Reports what a deploy would change, and writes nothing. The health says that the changes are yet to be made. */
export async function runDry(
  client: KubeClient,
  desired: DesiredState,
  callbacks: RunCallbacks,
  report: Report<InstallationStatus>,
): Promise<void> {
  report.step('deploy');
  const policy = { ...desired.policy, allowDataLoss: true };
  const { diff, changes, unchanged } = await planInstall(client, { ...desired, policy }, callbacks);
  const [diffs, total] = [await diff(), changes.length + unchanged];
  const lines = ['--diff-run: nothing was written', ...(diffText(diffs) || 'no changes').split('\n')];
  const stdout = clippedLines(lines, 200, 300).join('\n');
  if (stdout !== report.status.deploy?.stdout) report.announce();
  report.detail('deploy', { stdout });
  const problems = diffs.map(({ key, action }) => ({
    ...troubleOf(key, `--diff-run holds back its ${action}`),
    faulty: false,
  }));
  const health = problems.length > 0 ? healthOf(problems, total, report.status.health) : undefined;
  report.amend({ health });
}

/** Updates come first, so that a diff which is cut short loses only the text of new objects. */
export function diffText(diffs: readonly ObjectDiff[]): string {
  const textOf = ({ action, replaces, key, fields }: ObjectDiff) => {
    const lines = Array.from(diffLines(fields), ([sign, text]) => `${sign === '~' ? ' ' : sign} ${text}`);
    return [`${replaces ? 'replace' : action} ${nameOf(parseKey(key))}`, ...lines].join('\n');
  };
  const ordered = diffs.toSorted((a, b) => Number(a.action === 'create') - Number(b.action === 'create'));
  return ordered.map(textOf).join('\n\n');
}
