import { createReadStream } from 'node:fs';
import { devNull } from 'node:os';
import { StrakeError } from '../../base/index.ts';
import { isBlank } from '../../manifest/index.ts';
import { type InputOptions, localPath } from './options.ts';

const maxPipedBytes = 256 * 2 ** 20;

/** Standard input for `-`, else the pipe that a shell's `<(…)` names. */
export async function readPipe(path: string, options: InputOptions): Promise<{ name: string; bytes: Buffer }> {
  const { signal, stdin } = options;
  const isStdin = path === '-' || path === '/dev/stdin';
  const name = isStdin ? 'stdin' : path;
  const stream = isStdin ? stdin?.() : createReadStream(localPath(path, options));
  if (!stream) throw new StrakeError('standard input cannot be read here', { code: 'usage', waysOn: ['name a file'] });
  const { addAbortSignal } = process.getBuiltinModule('node:stream');
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of addAbortSignal(signal, stream)) {
      size += chunk.length;
      if (size > maxPipedBytes) {
        throw new StrakeError(`the input is larger than ${maxPipedBytes / 2 ** 20} MiB`, {
          code: 'limit',
          at: { file: name },
        });
      }
      chunks.push(chunk);
    }
  } catch (error) {
    signal.throwIfAborted();
    throw error;
  }
  return { name, bytes: Buffer.concat(chunks) };
}

/** An empty pipe means that the program before it failed. Taken for values, it would reset them all. */
export function refuseEmptyPipe(path: string, text: string): void {
  if (!isBlank(text) || path === devNull) return;
  throw new StrakeError('nothing came down this pipe', {
    code: 'invalid',
    at: { file: path === '-' ? 'stdin' : path },
    waysOn: ['check what produced it', 'if it has nothing to give, leave it out or have it print a comment'],
  });
}
