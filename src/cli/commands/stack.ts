import type { CommandTable } from '../command-tree.ts';

export const commands: CommandTable = {
  lock: {
    summary: 'pin the versions, digests and commits of its sources in strake.lock',
    example: ['strake stack lock', 'strake stack lock --update -a db'],
    load: () => import('../stack/lock.ts'),
  },
  schema: {
    summary: "print the stack file's JSON Schema, for editors",
    example: 'strake stack schema',
    load: () => import('../stack/schema.ts'),
  },
};
