// Sets up a fresh clone, starts a sandbox, deploys the example to it, runs the controller and the dashboard, and stays
// until Ctrl-C.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { build, importSource, root, strakeBin } from './support/project.mjs';

const strake = (args, options) => spawn(process.execPath, [strakeBin, ...args], { cwd: root, ...options });

async function firstLine(stream) {
  for await (const line of createInterface(stream)) return line;
  return undefined;
}

/** The folder that holds Helm, which renders charts. Without Helm, everything else still works. */
async function findHelm() {
  const { findOrInstall } = await importSource('src/sandbox/conda.ts');
  try {
    const helm = await findOrInstall('helm', { from: 'kubernetes-helm', onProgress: console.error });
    return dirname(helm);
  } catch (error) {
    console.error(`warning: the example charts cannot be installed: ${error.message}`);
    return undefined;
  }
}

const logFileOf = (kubeconfig) => join(dirname(kubeconfig), 'controller.log');

function whatToTry({ name, kubeconfig, helmFolder, link }) {
  const needsPath = helmFolder && !process.env.PATH.split(delimiter).includes(helmFolder);
  return `
The app "hello" is deployed to a sandbox. Its control plane is real; its node is simulated, and no container runs.
In another terminal:

  export KUBECONFIG='${kubeconfig}'${needsPath ? `\n  export PATH="$PATH"${delimiter}'${helmFolder}'` : ''}
  alias strake="node '${strakeBin}'"
  cd '${root}'

Then follow docs/tutorial.md, or try these:

  strake inspect -a hello                        # all that it holds, down to its pods
  strake logs -a hello                           # what its pods print
  strake diff -a hello -f examples/hello         # edit a file there first
  strake deploy -a broken -f examples/broken -y --wait-timeout 10s
  strake why -a broken                           # the cause of each failure
  strake history -a hello                        # the revisions that rollback can return to
  strake delete -a hello

A stack deploys three apps to two targets, in order and in waves:

  strake stack deploy -f examples/stack --var context=strake-${name}
  strake stack status -f examples/stack --var context=strake-${name}

The controller runs too, with example packages and charts, and logs to ${logFileOf(kubeconfig)}

  strake package available list
  strake package install -i greeter -p greeter.example.com -v 1.0.0 -n demo

Ctrl-C here stops the sandbox and removes it. The dashboard is at this address, which signs in one browser:

  ${link}`;
}

build();
// It needs packages that the build has only now installed.
const { exampleRepositories, serveCharts } = await import('./support/examples.mjs');

// The sandbox stops when its channel to this process closes, however this process ends.
const name = `start-${process.pid}`;
const sandbox = strake(['sandbox', 'up', '--foreground', '--json', '--name', name], {
  detached: true,
  stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
});
const ended = once(sandbox, 'exit');
const children = [];
let interrupted = false;
function stop() {
  for (const child of children) child.kill();
  if (sandbox.connected) sandbox.disconnect();
}
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(signal, () => {
    interrupted = true;
    stop();
  });
}

/** Gives the dashboard's link, or nothing if a step failed. */
async function setUp(kubeconfig, helmFolder) {
  // Variables such as KAPP_KUBECONFIG could otherwise send the example somewhere else.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('KAPP_')));
  if (helmFolder) env.PATH += `${delimiter}${helmFolder}`;
  const start = (command, stdio) => {
    const child = strake([...command.split(' '), '--kubeconfig', kubeconfig], { env, stdio });
    children.push(child);
    return child;
  };
  const succeeds = async (command, { quiet = false, objects } = {}) => {
    if (interrupted) return false;
    if (!quiet) console.log(`\n$ strake ${command}`);
    const child = start(command, ['pipe', quiet ? 'ignore' : 'inherit', 'inherit']);
    child.stdin.on('error', () => {}).end(objects?.map((object) => JSON.stringify(object)).join('\n---\n'));
    return (await once(child, 'exit'))[0] === 0;
  };

  if (!(await succeeds('deploy -a hello -f examples/hello -y'))) return false;
  if (!(await succeeds('controller install --crds-only', { quiet: true }))) return false;
  console.log('\n$ strake controller install --crds-only\n$ strake controller run &');
  start('controller run', ['ignore', openSync(logFileOf(kubeconfig), 'w'), 'inherit']).on('exit', stop);
  const demo = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'demo' } };
  const objects = [...exampleRepositories((await serveCharts()).url), demo];
  if (!(await succeeds('deploy -a examples -n strake-system -f - -y', { quiet: true, objects }))) return false;
  console.log('$ strake dashboard &');
  const dashboard = start('dashboard --json', ['ignore', 'pipe', 'inherit']).on('exit', stop);
  return JSON.parse((await firstLine(dashboard.stdout)) ?? '{}').link;
}

const { kubeconfig } = JSON.parse((await firstLine(sandbox.stdout)) ?? '{}');
const helmFolder = kubeconfig && (await findHelm());
const link = kubeconfig && (await setUp(kubeconfig, helmFolder));
if (link) console.log(whatToTry({ name, kubeconfig, helmFolder, link }));
else stop();
await ended;
stop();
process.exitCode = interrupted ? 0 : 1;
