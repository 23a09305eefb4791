import { spawn } from 'node:child_process';
import { dirname, join } from 'node:path';
import { inject } from 'vitest';

/** The environment of a test's child process: it can reach no cluster, cache, authority or cloud identity of the user's. */
export function isolatedEnv(overrides = {}) {
  const scratch = dirname(inject('strakeBin'));
  const personal = /^(KUBE|KAPP_|STRAKE_|AWS_|NODE_EXTRA_CA_CERTS)|_PROXY$/i;
  const inherited = Object.entries(process.env).filter(([name]) => !personal.test(name));
  return {
    ...Object.fromEntries(inherited),
    KUBECONFIG: join(scratch, 'no-kubeconfig'),
    STRAKE_CACHE_DIR: join(scratch, 'cache'),
    DOCKER_CONFIG: join(scratch, 'no-docker-config'),
    AWS_EC2_METADATA_DISABLED: 'true',
    NO_COLOR: '1',
    ...overrides,
  };
}

/** Starts the bundled `strake`. `output` grows as it prints; `done` resolves when it has ended. */
export function startStrake(
  args,
  { input = '', env = {}, cwd = undefined, bin = inject('strakeBin'), node = process.execPath } = {},
) {
  const child = spawn(node, [bin, ...args], { cwd, env: isolatedEnv(env) });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      output[stream] += text;
    });
  }
  // A command may end without reading its input.
  child.stdin.on('error', () => {}).end(input);
  const done = new Promise((resolve) => child.on('close', (code, signal) => resolve({ code, signal, ...output })));
  return { child, output, done };
}

/** Runs the bundled `strake` to its end: `{ code, signal, stdout, stderr }`. */
export const strake = (args, options) => startStrake(args, options).done;
