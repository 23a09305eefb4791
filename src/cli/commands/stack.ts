import type { CommandTable } from '../command-tree.ts';

export const commands: CommandTable = {
  deploy: {
    summary: 'deploy its apps, in the order of their needs and wave by wave',
    example: [
      'strake stack deploy',
      'strake stack deploy --target staging -a shop -y',
      'strake stack deploy --plan stack.plan',
    ],
    load: () => import('../stack/deploy.ts'),
  },
  diff: {
    summary: 'show what a deploy would change, on every target',
    example: ['strake stack diff', 'strake stack diff --markdown --save stack.plan'],
    load: () => import('../stack/diff.ts'),
  },
  status: {
    summary: 'show the health of its apps, by target',
    example: 'strake stack status',
    load: () => import('../stack/status.ts'),
  },
  delete: {
    summary: 'delete its apps, in reverse order',
    example: 'strake stack delete --target staging',
    load: () => import('../stack/delete.ts'),
  },
  render: {
    summary: 'print its objects, with no cluster',
    example: 'strake stack render --target staging -a shop',
    load: () => import('../stack/render.ts'),
  },
  lock: {
    summary: 'pin the versions, digests and commits of its sources in strake.lock',
    example: ['strake stack lock', 'strake stack lock --update -a db'],
    load: () => import('../stack/lock.ts'),
  },
  import: {
    summary: "write a stack from another tool's files",
    example: ['strake stack import helmfile', 'strake stack import helmfile -e staging -e production=prod-eu'],
    load: () => import('../stack/import.ts'),
  },
  schema: {
    summary: "print the stack file's JSON Schema, for editors",
    example: 'strake stack schema',
    load: () => import('../stack/schema.ts'),
  },
};
