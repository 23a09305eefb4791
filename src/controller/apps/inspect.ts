import { type AppStatus, type KappDeploy, parseRawOptions } from '../../api/index.ts';
import { clipped, clippedLines, StrakeError } from '../../base/index.ts';
import { type AppRecord, liveObjectsOf, observeApp, parseFilter } from '../../deploy/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { identityOf, keyOf, nameOf, parseKey } from '../../manifest/index.ts';

/** The app's resources, for `status.inspect`. As under kapp-controller, a failure here is not the run's. */
export async function inspect(
  client: KubeClient,
  record: AppRecord | undefined,
  { rawOptions }: NonNullable<KappDeploy['inspect']>,
  signal: AbortSignal,
): Promise<NonNullable<AppStatus['inspect']>> {
  try {
    const filter = parseFilter(parseRawOptions('inspect', rawOptions).filter);
    let entries = [...(record?.entries.values() ?? [])];
    if (record && filter) {
      const { members } = await observeApp(client, record, { signal });
      const chosen = new Set(
        liveObjectsOf(members)
          .filter(filter)
          .map((live) => keyOf(identityOf(live))),
      );
      entries = entries.filter(({ key }) => chosen.has(key));
    }
    const lines = entries.map(({ key, tenure }) => `${nameOf(parseKey(key))} (${tenure})`);
    return { stdout: clippedLines(lines, 200, 300).join('\n') || 'no resources', exitCode: 0 };
  } catch (error) {
    if (signal.aborted || !(error instanceof StrakeError)) throw error;
    return { error: clipped(error.message), stderr: clipped(error.message), exitCode: 1 };
  }
}
