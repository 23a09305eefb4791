import { formatPosition, StrakeError, wordWaysOn } from '../../base/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { flagWording } from '../wording.ts';

export interface Verdict {
  /** `failed`: Strake cannot work. `warning`: some of it cannot. `skipped`: this identity may not look. */
  status: 'ok' | 'warning' | 'failed' | 'skipped';
  message: string;
  details?: readonly string[];
  waysOn?: readonly string[];
}

export type Check = { name: string } & Verdict;

export const ok = (message: string): Verdict => ({ status: 'ok', message });

const mostDetails = 10;

export function trouble(
  status: 'warning' | 'failed',
  message: string,
  waysOn: readonly string[],
  details: readonly string[] = [],
): Verdict {
  const more = details.length > mostDetails ? [`and ${details.length - mostDetails} more`] : [];
  return { status, message, details: [...details.slice(0, mostDetails), ...more], waysOn };
}

/** One check's failure is its verdict, and the others go on. A check without a verdict does not apply. */
export async function check(name: string, look: () => Promise<Verdict | undefined> | Verdict): Promise<Check[]> {
  try {
    const verdict = await look();
    return verdict ? [{ name, ...verdict }] : [];
  } catch (error) {
    if (!(error instanceof StrakeError) || error.code === 'canceled') throw error;
    if (error.code === 'forbidden') return [{ name, status: 'skipped', message: 'this identity may not look' }];
    const { at, message, details } = error;
    const waysOn = wordWaysOn(error.waysOn, flagWording);
    return [{ name, ...trouble('failed', at ? `${formatPosition(at)}: ${message}` : message, waysOn, details) }];
  }
}

export interface CheckContext {
  client: KubeClient;
  namespace: string;
  signal: AbortSignal;
}
