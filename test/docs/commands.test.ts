// Runs each line of each `sh` block of the manual, page by page, and compares it with the output that the page shows.
// The API server checks each manifest.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { until } from '../support/cluster.ts';
import { openDesk } from './desk.ts';
import { blocksOf, pages, stepsOf, unprinted } from './pages.ts';

const offerGreeterIn = (namespace) =>
  `strake template -f examples/repository/packages/greeter | kubectl apply -n ${namespace} -f -`;

/** What a page's reader has done before its first command. */
const before = {
  'docs/from/helm.md': ['helm install web ./chart --set image.tag=1.1'],
  'docs/guides/authoring.md': ['rm vendir.yml'],
  'docs/guides/gitops.md': [`cat > app.yml <<'END'\n${blocksOf('docs/guides/gitops.md', 'yaml')[0]}END`],
  'docs/guides/packages.md': [offerGreeterIn('shop')],
  // What `npm start` leaves, which cannot run here since it builds into the checkout.
  'docs/tutorial.md': ['strake deploy -a hello -f examples/hello -y', offerGreeterIn('demo')],
};

/** The lines that are not run, each with its reason. */
const notRun = [
  [/^docker /, 'needs a container engine'],
  [/^(npm|node) |\(node /, 'builds, tests or installs the project, as test/distribution and CI do'],
  [/^kubectl port-forward /, 'needs a running container'],
  [/^strake controller migrate /, 'needs an old controller, which test/migration has'],
];

let desk: Awaited<ReturnType<typeof openDesk>>;
let controller: ReturnType<typeof start>;

/** Starts a line in bash, answering yes. What it exports is there for the folder's next line. */
function start(line, cwd, env = {}) {
  const script = `set -o pipefail; touch .exports; . ./.exports\n${desk.localize(line)}\ncode=$?; export -p > .exports; exit $code`;
  const child = spawn('bash', ['-c', script], { cwd, env: { ...desk.env, ...env }, detached: true });
  child.stdin.on('error', () => {}).end('y\n');
  const run = { output: '', done: once(child, 'close'), stop: () => process.kill(-child.pid) && run.done };
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (text) => {
      run.output += text;
    });
  }
  return run;
}

async function visit(server) {
  const [link] = await until(() => /http:\/\/(127\.0\.0\.1|localhost)\S+/.exec(server.output));
  const reply = await fetch(new URL('/api/clusters', link)).finally(server.stop);
  expect(reply.status).toBe(401);
}

function exitCodesOf(line, shown) {
  if (shown.startsWith('error:')) return [1];
  return /\bdiff\b/.test(line) ? [0, 3] : [0];
}

/** The page's own namespace stands for `default`. */
async function run(line, cwd, env = {}, shown = '') {
  const started = start(line, cwd, env);
  if (/^strake dashboard\b/.test(line)) return visit(started);
  const [code] = await started.done;
  const output = env.PAGE ? started.output.replaceAll(env.PAGE, 'default') : started.output;
  expect(exitCodesOf(line, shown), `${line}\n${output}`).toContain(code);
  expect(unprinted(shown, output), `${line}\n${output}`).toEqual([]);
}

beforeAll(async () => {
  desk = await openDesk();
  const folder = desk.newFolder();
  await run('strake controller install --crds-only && kubectl create ns shop && kubectl create ns demo', folder);
  controller = start('strake controller run', folder);
  await until(() => controller.output.includes('"started"'));
});

afterAll(async () => {
  await controller?.stop();
  // The tutorial's sandboxes are still there if it has failed.
  if (desk) await start('strake sandbox down --all', desk.newFolder()).done;
  await desk?.close();
});

const runnableStepsOf = (page) => stepsOf(page).filter(({ line }) => !notRun.some(([pattern]) => pattern.test(line)));

test.for(pages.filter((page) => runnableStepsOf(page).length > 0))('the commands of %s work', async (page) => {
  const [folder, env] = [desk.newFolder(), { PAGE: page.toLowerCase().replace(/\W/g, '-') }];
  const ownNamespace = `cp "$KUBECONFIG" kubeconfig && export KUBECONFIG=$PWD/kubeconfig &&
    kubectl create namespace $PAGE && kubectl config set-context --current --namespace $PAGE`;

  for (const line of [ownNamespace, ...(before[page] ?? [])]) await run(line, folder, env);
  for (const { line, shown } of runnableStepsOf(page)) {
    const step = () => run(line, folder, env, shown);
    // A pod takes a while to start crashing, and a reader would ask again.
    await (line.startsWith('strake why ') ? vi.waitFor(step, { timeout: 60_000, interval: 1000 }) : step());
  }
});

test('the manifests in the manual are valid', async () => {
  const manifests = pages
    .flatMap((page) => blocksOf(page, 'yaml').flatMap((block) => block.split(/^---\n/m)))
    .filter((text) => /^apiVersion:/m.test(text) && /^metadata:/m.test(text) && !/#@|^kind: Stack$/m.test(text));
  expect(manifests.length).toBeGreaterThanOrEqual(5);

  const text = manifests.join('---\n').replaceAll('namespace: store', 'namespace: shop');
  await run(`kubectl apply --dry-run=server -f - <<'END'\n${text}END`, desk.newFolder());
});
