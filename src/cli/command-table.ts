import type { Command } from 'commander';

export interface CommandEntry {
  summary: string;
  aliases?: string[];
  /** Left out of the help. */
  hidden?: boolean;
  /** The command's file, loaded only when it is used. `define` adds its flags and action; a group has a table instead. */
  load(): Promise<{ define(command: Command): void } | { commands: CommandTable }>;
}

export type CommandTable = Record<string, CommandEntry>;

export const commandTable: CommandTable = {
  // Apps
  deploy: { summary: 'install or upgrade an app', load: () => import('./commands/deploy.ts') },
  diff: { summary: 'show what a deploy would change', load: () => import('./commands/diff.ts') },
  delete: { summary: 'delete an app, and nothing that is not its own', load: () => import('./commands/delete.ts') },
  list: { summary: 'list apps', load: () => import('./commands/list.ts') },
  history: { summary: "list an app's revisions", load: () => import('./commands/history.ts') },
  rollback: { summary: 'deploy an earlier revision again', load: () => import('./commands/rollback.ts') },
  // Looking at apps
  inspect: {
    summary: "show an app's objects and pods, with their health",
    load: () => import('./commands/inspect.ts'),
  },
  why: { summary: 'find the cause of each unhealthy object', load: () => import('./commands/why.ts') },
  health: {
    summary: 'judge the objects in files, with no cluster',
    load: () => import('./commands/health.ts'),
  },
  logs: { summary: "print or follow the logs of an app's pods", load: () => import('./commands/logs.ts') },
  // What the controller runs
  package: {
    summary: 'find, install, upgrade and release packages',
    aliases: ['pkg', 'p'],
    load: () => import('./commands/package.ts'),
  },
  dev: { summary: "kctrl's", hidden: true, load: async () => (await import('./commands/app.ts')).dev },
  app: { summary: 'follow and steer Apps', aliases: ['a'], load: () => import('./commands/app.ts') },
  // Templates
  template: { summary: 'render ytt templates', load: () => import('./commands/template.ts') },
  // Sources
  fetch: {
    summary: "fetch an App's sources into a folder, or sync a vendir.yml",
    load: () => import('./commands/fetch.ts'),
  },
  render: {
    summary: 'fetch and render an App, and print its resources',
    load: () => import('./commands/render.ts'),
  },
  // Bundles
  bundle: {
    summary: "push, pull and copy bundles of files and images, in imgpkg's format",
    load: () => import('./commands/bundle.ts'),
  },
  // The controller
  controller: {
    summary: 'install, migrate to, remove or run the controller',
    load: () => import('./commands/controller.ts'),
  },
  doctor: {
    summary: 'check the local tools and the cluster, and say what to fix',
    load: () => import('./commands/doctor.ts'),
  },
  // The dashboard
  dashboard: { summary: 'serve the web dashboard', load: () => import('./commands/dashboard.ts') },
  // Trying things out
  sandbox: {
    summary: 'run a throw-away cluster with a simulated node (no container runs)',
    load: () => import('./commands/sandbox.ts'),
  },
  completion: {
    summary: 'print the script that lets bash, zsh or fish complete commands, flags and names',
    load: () => import('./commands/completion.ts'),
  },
};
