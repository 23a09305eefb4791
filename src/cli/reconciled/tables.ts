// Apps, PackageInstalls and PackageRepositories share their verbs: each is one file, defined for the kind at hand.
import type { Command } from 'commander';
import type { Deployable, TargetKind } from '../../installs/index.ts';
import type { CommandTable } from '../command-table.ts';

function loaderFor<Kind extends TargetKind>(kind: Kind) {
  return (load: () => Promise<{ define(command: Command, kind: Kind): void }>) => async () => {
    const { define } = await load();
    return { define: (command: Command) => define(command, kind) };
  };
}

export function commonCommands(kind: TargetKind): CommandTable {
  const from = loaderFor(kind);
  return {
    list: { summary: 'list them', aliases: ['l', 'ls'], load: from(() => import('./list.ts')) },
    get: { summary: 'describe one', aliases: ['g'], load: from(() => import('./get.ts')) },
    status: {
      summary: 'follow one until its run ends, and exit with the outcome',
      aliases: ['s'],
      load: from(() => import('./status.ts')),
    },
    pause: { summary: 'stop reconciling one', aliases: ['p'], load: from(() => import('./pause.ts')) },
    kick: { summary: 'reconcile one now, and end its pause', load: from(() => import('./kick.ts')) },
    delete: { summary: 'delete one, with what it brought', load: from(() => import('./delete.ts')) },
  };
}

export function deploymentCommands(kind: Deployable['kind']): CommandTable {
  const from = loaderFor(kind);
  return {
    why: { summary: 'find the cause of a failure or of an unhealthy object', load: from(() => import('./why.ts')) },
    history: { summary: 'list its revisions', load: from(() => import('./history.ts')) },
    diff: { summary: 'show what its next run would change', load: from(() => import('./diff.ts')) },
    rollback: {
      summary: 'hold it at an earlier revision, or release the hold',
      load: from(() => import('./rollback.ts')),
    },
  };
}
