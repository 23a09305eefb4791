import { readUserFile } from '../base/index.ts';
import { download } from '../sources/index.ts';
import { userSourceContext } from './input-options.ts';
import { interruptSignal } from './interrupt.ts';

export async function readUrlBytes(url: string, flags: { debug?: boolean }): Promise<Buffer> {
  return readUserFile((await download(url, userSourceContext(flags, interruptSignal()))).file);
}
