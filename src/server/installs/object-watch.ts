import { appLabel, stampedBy } from '../../deploy/index.ts';
import { assessWorkload } from '../../health/index.ts';
import { idOf } from '../../installs/index.ts';
import { builtin } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import { Mirror, type Scope, type Viewer } from './mirror.ts';

/** What a watch tells of one workload: enough to know that its install needs a look. */
export interface Sign {
  /** The id that the workload's record or Helm release has in a list. */
  owner: string;
  name: string;
  /** Why it is not ready. It is not masked, so it is only compared and never shown. */
  symptom?: string;
}

/** Of pods and Jobs, which are many, only those that Strake deployed itself. */
const watched = [
  { type: builtin.deployment },
  { type: builtin.statefulSet },
  { type: builtin.daemonSet },
  { type: builtin.job, labels: { [appLabel]: true } },
  { type: builtin.pod, labels: { [appLabel]: true } },
] as const;

export function watchWorkloads(viewer: Viewer, scope: Scope): Mirror<Sign>[] {
  const isSame = (one: Sign, other: Sign) => one.owner === other.owner && one.symptom === other.symptom;
  return watched.map(
    ({ type, ...filter }) => new Mirror(viewer, type, { ...scope, ...filter, project: signOf, isSame }),
  );
}

function signOf(workload: LiveObject): Sign | undefined {
  const owner = ownerOf(workload);
  if (!owner) return undefined;
  const verdict = assessWorkload(workload);
  const name = `${workload.kind} ${workload.metadata.name}`;
  return { owner, name, symptom: verdict.state === 'ready' ? undefined : verdict.cause };
}

function ownerOf(workload: LiveObject): string | undefined {
  const app = stampedBy(workload)?.app;
  if (app) return idOf({ ...app, kind: app.kind === 'cli' ? 'cli' : 'record' });
  const { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': namespace } =
    workload.metadata.annotations ?? {};
  return name && namespace && idOf({ kind: 'helm', namespace, name });
}
