#!/usr/bin/env node
// The `strake` program. Rendering a package, pulling a bundle or finding an app unchanged takes little longer than
// loading the code for it as modules. So those commands run from one script each, with the bytecode that the build
// recorded, if it ran on this platform and release of Node. Every other command loads main.ts.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';

function scriptFor([command = '', ...args]: string[]): string | undefined {
  if (['deploy', 'diff', 'delete', 'list', 'status', 'history', 'inspect', 'why'].includes(command)) return 'deploy';
  if (command === 'stack' && ['deploy', 'diff'].includes(args[0] ?? '')) return 'stack';
  // These need only the table of commands, which every script has. This one is the smallest.
  if (['--help', '-h', '--version'].includes(command) && args.length === 0) return 'template';
  if (command === 'bundle' && args[0] === 'pull') return 'bundle';
  const isLocalYtt = command === 'template' && args[0]?.startsWith('-') && !args.some((arg) => arg.includes('://'));
  return isLocalYtt ? 'template' : undefined;
}

const script = scriptFor(process.argv.slice(2));
if (script) {
  const filename = join(__dirname, `${script}.script`);
  // V8's own check tells neither platforms nor two releases of Node 20 apart, and it crashes on the other's bytecode.
  const bytecode = join(__dirname, `${script}.${process.version}-${process.platform}-${process.arch}.bytecode`);
  const cachedData = existsSync(bytecode) ? readFileSync(bytecode) : undefined;
  new Script(readFileSync(filename, 'latin1'), { filename, cachedData }).runInThisContext()(require, filename);
} else {
  // The bundle of main.ts; a variable, since only the build has that file.
  const main = './strake.js';
  void import(main);
}
