import { printable } from '../../base/index.ts';
import type { Work } from '../../setup/index.ts';
import { connect } from '../connect.ts';
import type { GlobalFlags } from '../flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { print, printJson } from '../output.ts';

export async function workFor(flags: GlobalFlags & { waitTimeout?: number }): Promise<Work> {
  return {
    client: await connect(flags),
    signal: interruptSignal(),
    waitTimeoutMs: flags.waitTimeout ?? 5 * 60_000,
    onStep: (message) => (flags.json ? printJson({ type: 'step', message }) : print(printable(message))),
  };
}
