import { stampedBy } from '../../deploy/index.ts';
import { assessWorkload } from '../../health/index.ts';
import { idOf } from '../../installs/index.ts';
import { builtin } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import { Mirror, type Scope, type Viewer } from './mirror.ts';
import type { InstallRow } from './wire.ts';

interface Ailment {
  /** The id of the row that it belongs to. */
  install: string;
  cause: string;
}

/** No controller reports on a CLI app or a plain Helm release, so their rows go by their workloads. */
export class Workloads {
  readonly #mirrors: Mirror<Ailment>[];

  constructor(viewer: Viewer, scope: Scope) {
    this.#mirrors = [builtin.deployment, builtin.statefulSet, builtin.daemonSet].map(
      (type) => new Mirror(viewer, type, { ...scope, project: ailmentOf }),
    );
  }

  judge(rows: readonly InstallRow[]): InstallRow[] {
    const causes = new Map(this.#mirrors.flatMap(({ items }) => items).map(({ install, cause }) => [install, cause]));
    return rows.map((row) => {
      const cause = causes.get(row.id);
      if (!cause || row.state === 'deleting') return row;
      return { ...row, state: row.state === 'deployed' ? 'unhealthy' : row.state, cause };
    });
  }
}

function ailmentOf(workload: LiveObject): Ailment | undefined {
  const install = installIdOf(workload);
  const verdict = install ? assessWorkload(workload) : undefined;
  if (!install || !verdict || verdict.state === 'ready') return undefined;
  return { install, cause: `${workload.kind} ${workload.metadata.name}: ${verdict.cause}` };
}

function installIdOf(workload: LiveObject): string | undefined {
  const app = stampedBy(workload)?.app;
  if (app) return app.kind === 'cli' ? idOf({ ...app, kind: 'cli' }) : undefined;
  const { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': namespace } =
    workload.metadata.annotations ?? {};
  return name && namespace && idOf({ kind: 'helm', namespace, name });
}
