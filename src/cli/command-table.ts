import type { CommandTable } from './command-tree.ts';

/** Commands of Helm, kubectl and kapp that have another name here. */
const otherTools =
  'install upgrade helm-template uninstall repo search show dependency lint apply create get describe rollout rename app-change app-group';
const pointer = { summary: "another tool's", hidden: true, load: () => import('./commands/other-tools.ts') } as const;

export const commandTable: CommandTable = {
  // Apps
  deploy: {
    summary: 'install or upgrade an app',
    example: [
      'strake deploy -a shop -f config/ -n shop',
      'strake deploy -a db --chart postgres --repo https://charts.example.com --values db.yaml',
    ],
    load: () => import('./commands/deploy.ts'),
  },
  diff: {
    summary: 'show what a deploy would change',
    example: 'strake diff -a shop -f config/ -n shop',
    load: () => import('./commands/diff.ts'),
  },
  delete: {
    summary: 'delete an app, and nothing that is not its own',
    example: 'strake delete -a shop -n shop',
    load: () => import('./commands/delete.ts'),
  },
  list: {
    summary: 'list installs of every kind, with their versions and health',
    example: 'strake list -A',
    aliases: ['ls'],
    load: () => import('./commands/list.ts'),
  },
  status: {
    summary: 'describe one install, or wait until it is ready',
    example: 'strake status -a shop --wait',
    load: () => import('./commands/status.ts'),
  },
  history: {
    summary: "list an app's revisions",
    example: 'strake history -a shop',
    load: () => import('./commands/history.ts'),
  },
  rollback: {
    summary: 'deploy an earlier revision again',
    example: 'strake rollback -a shop --to 3',
    load: () => import('./commands/rollback.ts'),
  },
  test: {
    summary: "run the tests of an app's chart",
    example: 'strake test -a shop --logs',
    load: () => import('./commands/test.ts'),
  },
  stack: {
    summary: 'deploy many apps to many clusters, from one file',
    example: 'strake stack deploy -f strake.yaml',
    load: () => import('./commands/stack.ts'),
  },
  outdated: {
    summary: 'list the charts, packages and bundles that have newer versions, in a stack or a cluster',
    example: ['strake outdated -f strake.yaml', 'strake outdated -A'],
    load: () => import('./commands/outdated.ts'),
  },
  // Looking at apps
  inspect: {
    summary: "show an app's objects and pods, with their health",
    example: 'strake inspect -a shop --filter-kind Deployment',
    load: () => import('./commands/inspect.ts'),
  },
  why: {
    summary: 'find the cause of each unhealthy object',
    example: 'strake why -a shop',
    load: () => import('./commands/why.ts'),
  },
  health: {
    summary: 'judge the objects in files, with no cluster',
    example: 'strake health -f objects.yaml',
    load: () => import('./commands/health.ts'),
  },
  logs: {
    summary: "print or follow the logs of an app's pods",
    example: 'strake logs -a shop -f',
    load: () => import('./commands/logs.ts'),
  },
  // What the controller runs
  pause: {
    summary: 'stop reconciling an App, a package or a Release',
    example: 'strake pause -a shop',
    load: async () => (await import('./commands/steer.ts')).pause,
  },
  kick: {
    summary: 'reconcile one now, and end its pause',
    example: 'strake kick -a shop',
    load: async () => (await import('./commands/steer.ts')).kick,
  },
  package: {
    summary: 'find, install, upgrade and release packages',
    example: 'strake package install -i web -p shop.example.com -v 1.0.0 -n shop',
    aliases: ['pkg', 'p'],
    load: () => import('./commands/package.ts'),
  },
  dev: { summary: "kctrl's", hidden: true, load: async () => (await import('./commands/app.ts')).dev },
  app: {
    summary: 'follow and steer Apps',
    example: 'strake app status -a shop',
    aliases: ['a'],
    load: () => import('./commands/app.ts'),
  },
  // Templates
  template: {
    summary: 'render ytt templates',
    example: ['strake template -f config/ -v replicas=2', 'strake template fmt -f config/app.yml'],
    load: () => import('./commands/template.ts'),
  },
  // Sources
  fetch: {
    summary: "fetch an App's sources into a folder, or sync a vendir.yml",
    example: 'strake fetch -f app.yml -o files',
    load: () => import('./commands/fetch.ts'),
  },
  render: {
    summary: 'print the resources of files, a chart or an App, with no cluster',
    example: ['strake render -a db --chart ./charts/db --values db.yaml', 'strake render -f overlays/prod'],
    load: () => import('./commands/render.ts'),
  },
  // Bundles
  bundle: {
    summary: "push, pull and copy bundles of files and images, in imgpkg's format",
    example: [
      'strake bundle push -b registry.example.com/apps/shop:1.2.0 -f shop/ --lock-images',
      'strake bundle pull -b registry.example.com/apps/shop:1.2.0 -o shop/',
      'strake bundle copy -b registry.example.com/apps/shop:1.2.0 --to-tar shop.tar',
    ],
    load: () => import('./commands/bundle.ts'),
  },
  // The controller
  controller: {
    summary: 'install, migrate to, remove or run the controller',
    example: [
      'strake controller install --image registry.example.com/strake:1',
      'strake controller uninstall',
      'strake controller migrate --dry-run --image registry.example.com/strake:1',
      'strake controller run --metrics-port 8080',
    ],
    load: () => import('./commands/controller.ts'),
  },
  doctor: {
    summary: 'check the local tools and the cluster, and say what to fix',
    example: 'strake doctor -n shop',
    load: () => import('./commands/doctor.ts'),
  },
  // The dashboard
  dashboard: {
    summary: 'serve the web dashboard',
    example: 'strake dashboard --port 8080',
    load: () => import('./commands/dashboard.ts'),
  },
  // Trying things out
  sandbox: {
    summary: 'run a throw-away cluster with a simulated node (no container runs)',
    example: ['strake sandbox up', 'strake sandbox status', 'strake sandbox down'],
    load: () => import('./commands/sandbox.ts'),
  },
  completion: {
    summary: 'print the script that lets bash, zsh or fish complete commands, flags and names',
    example: 'strake completion bash',
    load: () => import('./commands/completion.ts'),
  },
  version: {
    summary: "print Strake's version",
    example: 'strake version',
    load: () => import('./commands/version.ts'),
  },
  ...Object.fromEntries(otherTools.split(' ').map((name) => [name, pointer])),
};
