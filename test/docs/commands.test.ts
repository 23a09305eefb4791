// Runs each line of each `sh` block of the manual, page by page, and has the API server check each manifest.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { until } from '../support/cluster.ts';
import { openDesk } from './desk.ts';
import { blocksOf, commandsOf, pages } from './pages.ts';

/** What a page's reader has done before its first command. */
const before = {
  'docs/authoring.md': ['rm vendir.yml'],
  'docs/controller.md': [
    'kubectl create serviceaccount deployer',
    'kubectl create rolebinding deployer --clusterrole admin --serviceaccount $PAGE:deployer',
    'kubectl apply -f app.yml',
    'kubectl -n shop create serviceaccount deployer',
    'kubectl -n shop create rolebinding deployer --clusterrole admin --serviceaccount shop:deployer',
    `sed 's/name: shop/name: web/' app.yml | kubectl -n shop apply -f -`,
    'strake app status -n shop -a web && strake app delete -n shop -a web --noop -y',
  ],
  'docs/helm.md': ['strake deploy -a web --chart ./chart -y'],
  'docs/installing.md': [
    'rm vendir.yml',
    'strake package init -p shop.example.com --path config --image registry.example.com/packages/shop',
    'strake package release -v 1.0.0 --repo-output repo',
    'strake package repository release --chdir repo -v 1.0.0 -r shops --image registry.example.com/shops',
  ],
  'docs/packages.md': [
    'strake template -f examples/repository/packages/greeter | kubectl apply -f -',
    `echo 'greeting: Hej' | strake package install -i greeter -p greeter.example.com -v 1.0.0 --values-file -`,
    'strake package installed update -i greeter -v 1.1.0 -y',
    'strake package installed rollback -i greeter -y',
  ],
};

/** The lines that are not run, each with its reason. */
const notRun = [
  [/^docker /, 'needs a container engine'],
  [/^(npm|node) |\(node /, 'builds, tests or installs the project, as test/distribution and CI do'],
  [/^kubectl port-forward /, 'needs a running container'],
  [/^strake controller migrate /, 'needs an old controller, which test/migration has'],
  [/^micromamba /, 'would install into the machine'],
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

async function run(line, cwd, env) {
  const started = start(line, cwd, env);
  if (/^strake dashboard\b/.test(line)) return visit(started);
  const [code] = await started.done;
  expect(/\bdiff\b/.test(line) ? [0, 3] : [0], `${line}\n${started.output}`).toContain(code);
}

beforeAll(async () => {
  desk = await openDesk();
  const folder = desk.newFolder();
  await run('strake controller install --crds-only && kubectl create ns shop && kubectl create ns store', folder);
  controller = start('strake controller run', folder);
  await until(() => controller.output.includes('"started"'));
});

afterAll(async () => {
  await controller?.stop();
  await desk?.close();
});

test.for(pages.filter((page) => commandsOf(page).length > 0))('the commands of %s work', async (page, { skip }) => {
  const lines = commandsOf(page).filter((line) => !notRun.some(([pattern]) => pattern.test(line)));
  if (lines.length === 0) skip('none of them can be run here');
  const [folder, env] = [desk.newFolder(), { PAGE: page.toLowerCase().replace(/\W/g, '-') }];
  const ownNamespace = `cp "$KUBECONFIG" kubeconfig && export KUBECONFIG=$PWD/kubeconfig &&
    kubectl create namespace $PAGE && kubectl config set-context --current --namespace $PAGE`;

  for (const line of [ownNamespace, ...(before[page] ?? []), ...lines]) await run(line, folder, env);
});

test('the manifests in the manual are valid', async () => {
  const manifests = pages
    .flatMap((page) => blocksOf(page, 'yaml').flatMap((block) => block.split(/^---\n/m)))
    .filter((text) => /^apiVersion:/m.test(text) && /^metadata:/m.test(text) && !/#@|^kind: Stack$/m.test(text));
  expect(manifests.length).toBeGreaterThan(5);

  await run(`kubectl apply --dry-run=server -f - <<'END'\n${manifests.join('---\n')}END`, desk.newFolder(), {});
});
