import { execFile } from 'node:child_process';
import { delimiter, dirname } from 'node:path';
import { findOrInstall } from '../../src/sandbox/index.ts';
import { isolatedEnv } from './strake.ts';

const packages = {
  kubectl: 'kubernetes-client=1.34',
  helm: 'kubernetes-helm',
  sops: 'go-sops',
};

/** A program's path: from PATH, else installed from the conda-forge package `from` into the cache, once. */
export function program(name: string, from: string = packages[name] ?? name): Promise<string> {
  return findOrInstall(name, { from, onProgress: console.error });
}

/** Runs such a program to its end, cut off from the user's cluster: `{ code, stdout, stderr }`. */
export async function runProgram(name: string, args: string[], { input = '', env = {}, cwd = undefined } = {}) {
  const path = await program(name);
  return new Promise((resolve) => {
    const options = { cwd, env: isolatedEnv(env), maxBuffer: 2 ** 28 };
    const child = execFile(path, args, options, (error, stdout, stderr) => {
      resolve({ code: error ? error.code : 0, stdout, stderr });
    });
    child.stdin.on('error', () => {}).end(input);
  });
}

/** Puts programs on PATH, for this process and its children. */
export async function usePrograms(...names) {
  for (const name of names) {
    const folder = dirname(await program(name));
    if (!process.env.PATH.split(delimiter).includes(folder)) process.env.PATH += delimiter + folder;
  }
}
