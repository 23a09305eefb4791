import { clippedLines, counted } from '../../base/index.ts';
import { type ObjectDiff, podPathOf } from '../../deploy/index.ts';
import { nameOf, parseKey } from '../../manifest/index.ts';
import type { Finding } from './findings.ts';

const waysOn = ['let the old controller bring it up to date first', 'pause it, and unpause it when that suits'];

/** The changes that a running workload would notice. */
export function disruptionsIn(diffs: readonly ObjectDiff[]): Finding[] {
  const finding = (topic: Finding['topic'], verb: string, hits: (diff: ObjectDiff) => unknown): Finding[] => {
    const names = diffs.filter(hits).map(({ key }) => nameOf(parseKey(key)));
    const message = `${counted(names.length, 'object')} would be ${verb}`;
    return names.length > 0 ? [{ blocks: true, topic, message, details: clippedLines(names, 20), waysOn }] : [];
  };
  return [
    ...finding('restart', 'restarted', (diff) => !diff.replaces && restarts(diff)),
    ...finding('restart', 'made anew', ({ replaces }) => replaces),
    ...finding('deletion', 'deleted', ({ action }) => action === 'delete'),
  ];
}

function restarts({ key, action, fields }: ObjectDiff): boolean {
  const identity = parseKey(key);
  const template = identity.kind === 'CronJob' ? undefined : podPathOf(identity);
  if (action === 'create' || !template) return false;
  const prefix = template.length > 0 ? template : ['spec'];
  return fields.some(({ path }) => prefix.every((part, index) => path[index] === part));
}
