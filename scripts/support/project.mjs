// What the npm scripts share. It runs on a fresh clone, so it may import nothing but Node's own modules.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { join, parse } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const strakeBin = join(root, 'dist', 'strake.cjs');

const optionsFor = (command) => ({
  cwd: root,
  stdio: 'inherit',
  shell: process.platform === 'win32' && command === 'npm',
});

/** Runs a step with the terminal as its own, and ends the script if it fails. */
export function step(command, args) {
  const { status, error } = spawnSync(command, args, optionsFor(command));
  if (error) console.error(`cannot run ${command}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/** The same for several of the package's scripts, side by side. */
export async function scriptsAtOnce(...names) {
  const run = (name) => once(spawn('npm', ['run', '--silent', name], optionsFor('npm')), 'exit');
  const ends = await Promise.all(names.map(run));
  if (ends.some(([status]) => status !== 0)) process.exit(1);
}

/** Runs `npm ci`, unless each package that the project names is there in its locked version. */
export function installDependencies() {
  // A link leads to another checkout's packages, which `npm ci` would empty.
  if (lstatSync(join(root, 'node_modules'), { throwIfNoEntry: false })?.isSymbolicLink()) return;
  const read = (...path) => JSON.parse(readFileSync(join(root, ...path), 'utf8'));
  const { devDependencies } = read('package.json');
  const { packages } = read('package-lock.json');
  const isInstalled = (name) =>
    existsSync(join(root, 'node_modules', name, 'package.json')) &&
    read('node_modules', name, 'package.json').version === packages[`node_modules/${name}`]?.version;
  if (Object.keys(devDependencies).every(isInstalled)) return;
  // Under `npm install --global GIT-URL`, the outer npm's settings reach this one.
  const here = ['--global=false', '--location=project', '--prefix', root];
  step('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', ...here]);
}

/** Imports a module that is, or leads to, TypeScript source, which Node 20 cannot run as it is. */
export async function importSource(path, outfile = join(root, '.build', `${parse(path).name}.mjs`)) {
  const options = { outfile, bundle: true, packages: 'external', platform: 'node', format: 'esm' };
  await (await import('esbuild')).build({ ...options, entryPoints: [join(root, path)] });
  return import(pathToFileURL(outfile));
}

export function build() {
  installDependencies();
  step(process.execPath, ['scripts/build.mjs']);
}
