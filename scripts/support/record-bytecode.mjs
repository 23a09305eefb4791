// Runs a command from its script in the current folder, and saves the bytecode of every function that the run called.
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { Script } from 'node:vm';

const command = process.argv[2];
const filename = resolve(`${command}.script`);
const script = new Script(readFileSync(filename, 'utf8'), { filename });
process.on('exit', () =>
  writeFileSync(
    `${command}.${process.version}-${process.platform}-${process.arch}.bytecode`,
    script.createCachedData(),
  ),
);
script.runInThisContext()(createRequire(filename), filename);
