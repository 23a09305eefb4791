import { mapConcurrently, messageOf, StrakeError } from '../base/index.ts';
import { type AppRef, findRecord, statusOf } from '../deploy/index.ts';
import { Mask } from '../mask/index.ts';
import { type ConnectedTarget, connectTargets, isAmong, listMembers, refOf } from './clusters.ts';
import type { Failure } from './failures.ts';
import type { Stack } from './file/stack.ts';
import { locatedAt } from './lock/sources.ts';
import type { StackOptions } from './options.ts';
import { describeProblem, examine } from './run/health.ts';
import { checkSelectedApps, isSelected } from './select.ts';

/** How one app stands on one target. */
export interface AppStatus {
  target: string;
  app: string;
  namespace: string;
  /** `failed`: its last deploy has. `outside`: an app of its name is there, and no deploy has taken it in. */
  state: 'ready' | 'progressing' | 'unhealthy' | 'failed' | 'deleting' | 'absent' | 'outside' | 'unknown';
  revision?: number;
  /** Of its chart or its source. */
  version?: string;
  cause?: string;
  /** The file no longer has it, so the next deploy deletes it. */
  removed?: boolean;
}

export interface StackStatus {
  targets: string[];
  apps: AppStatus[];
  /** The targets that could not be asked. */
  failures: Failure[];
}

export async function statusOfStack(stack: Stack, options: StackOptions): Promise<StackStatus> {
  const targets = await connectTargets(stack, options);
  const failures: Failure[] = [];
  const ofTarget = async (target: ConnectedTarget): Promise<AppStatus[]> => {
    const members = await listMembers(stack, target, options)
      .catch(locatedAt(target.place.within('context')))
      .catch((error) => void failures.push({ target: target.name, error }));
    const [wanted, deployed] = [target.apps.map(refOf), members?.map(({ app }) => app) ?? []];
    const apps = [...wanted, ...deployed.filter((app) => !isAmong(app, wanted))];
    return mapConcurrently(
      apps.filter((app) => isSelected(app, options.selection)),
      8,
      async (app) => ({
        ...{ target: target.name, app: app.name, namespace: app.namespace },
        ...(members ? await statusOfApp(target, app, isAmong(app, deployed), options) : { state: 'unknown' }),
        ...(!isAmong(app, wanted) && { removed: true }),
      }),
    );
  };
  const apps = (await Promise.all(targets.map(ofTarget))).flat();
  if (failures.length === 0)
    checkSelectedApps(
      options.selection,
      apps.map(({ app }) => ({ name: app })),
    );
  return { targets: targets.map(({ name }) => name), apps, failures };
}

async function statusOfApp(
  { client }: ConnectedTarget,
  app: AppRef,
  isMember: boolean,
  { signal, evaluators }: StackOptions,
): Promise<Pick<AppStatus, 'state' | 'revision' | 'version' | 'cause'>> {
  try {
    const record = await findRecord(client, app, signal);
    if (!record) return { state: 'absent' };
    const last = record.head.revisions.at(-1);
    const facts = { revision: last?.number, version: last?.source?.version };
    if (!isMember) return { ...facts, state: 'outside', cause: 'this stack has not deployed it' };
    const status = statusOf(record.head);
    if (status === 'deleting') return { ...facts, state: 'deleting' };
    const [worst] = (await examine(client, record, { signal, evaluators, mask: new Mask() })).problems;
    const cause = worst && describeProblem(worst);
    if (status === 'failed') return { ...facts, state: 'failed', cause: cause ?? 'its last deploy has failed' };
    if (worst) return { ...facts, state: worst.faulty ? 'unhealthy' : 'progressing', cause };
    if (status === 'succeeded') return { ...facts, state: 'ready' };
    return { ...facts, state: 'progressing', cause: 'its last deploy is under way, or was killed' };
  } catch (error) {
    if (!(error instanceof StrakeError) || signal.aborted) throw error;
    return { state: 'unknown', cause: messageOf(error) };
  }
}
