// Runs sample commands from a script in the current folder, and saves the bytecode of every function that they called.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { Script } from 'node:vm';

const { name, samples, status } = JSON.parse(process.argv[2]);
const filename = resolve(`${name}.script`);
const script = new Script(readFileSync(filename, 'latin1'), { filename });
for (const sample of samples) {
  process.argv = [process.execPath, filename, ...sample];
  script.runInThisContext()(createRequire(filename), filename);
  await once(process, 'beforeExit');
  if ((process.exitCode ?? 0) !== status) throw new Error(`strake ${sample.join(' ')} ended with ${process.exitCode}`);
  process.exitCode = 0;
}
writeFileSync(`${name}.${process.version}-${process.platform}-${process.arch}.bytecode`, script.createCachedData());
