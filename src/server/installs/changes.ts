import { diffLines, diffManifests, type FieldChange, type ObjectDiff } from '../../deploy/index.ts';
import { type Findings, type Install, resourcesOfRevision } from '../../installs/index.ts';
import { nameOf, parseKey } from '../../manifest/index.ts';
import { expected } from '../expected.ts';
import { KnownSecrets } from './known-secrets.ts';
import type { DiffLine, ResourceChange, Review } from './wire.ts';

/** Of one object. A large CRD has more, and nobody reads them. */
const mostLines = 2000;

/** The engine's diffs, as `ResourceChanges` shows them. */
export function changesOf(diffs: readonly ObjectDiff[]): ResourceChange[] {
  return diffs.map((diff) => {
    const { key, action, replaces, reason, estimated, fields } = diff;
    const { kind, namespace, name } = parseKey(key);
    const lines = [...diffLines(fields)];
    const rest: DiffLine[] = lines.length > mostLines ? [['~', `… and ${lines.length - mostLines} more lines`]] : [];
    return {
      ...{ kind, namespace, name },
      action: replaces ? 'replace' : action,
      remark: [reason, estimated && 'estimated without the server'].filter(Boolean).join('; ') || undefined,
      effects: effectsOf(diff),
      lines: [...lines.slice(0, mostLines), ...rest],
    };
  });
}

const rollingKinds = ['apps/Deployment', 'apps/StatefulSet', 'apps/DaemonSet'];

/** What a change does to a running workload, which a tally hides and a diff takes some reading to show. */
function effectsOf({ key, fields }: ObjectDiff): string[] | undefined {
  const { group, kind } = parseKey(key);
  if (!rollingKinds.includes(`${group}/${kind}`)) return undefined;
  const inSpec = (field: string) => (change: FieldChange) => change.path[0] === 'spec' && change.path[1] === field;
  const scale = fields.find(inSpec('replicas'));
  return [
    ...(fields.some(inSpec('template')) ? ['replaces its pods'] : []),
    ...(scale?.type === 'changed' ? [`scales it from ${scale.before} to ${scale.after}`] : []),
  ];
}

export function reviewOf({ digest, diff, unchanged, dataLoss, failure, obstacles, warnings }: Findings): Review {
  return {
    ...{ digest, unchanged, warnings },
    changes: changesOf(diff),
    dataLoss: dataLoss.map((key) => nameOf(parseKey(key))),
    failure: failure && expected(failure),
    obstacles: obstacles.map(expected),
  };
}

/** What `to` asks for, against `from` or against nothing. Secrets' values are masked. */
export async function diffRevisions(install: Install, from: number | undefined, to: number): Promise<ResourceChange[]> {
  const mask = await new KnownSecrets().maskFor(install, undefined);
  const [before, after] = await Promise.all([
    from === undefined ? [] : resourcesOfRevision(install, from, mask),
    resourcesOfRevision(install, to, mask),
  ]);
  return changesOf(await diffManifests(before, after, mask));
}
