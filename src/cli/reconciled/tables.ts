// Apps, PackageInstalls and PackageRepositories share their verbs: each is one file, defined for the kind at hand.
import type { Command } from 'commander';
import type { Deployable, TargetKind } from '../../installs/index.ts';
import type { CommandTable } from '../command-tree.ts';

function loaderFor<Kind extends TargetKind>(kind: Kind) {
  return (load: () => Promise<{ define(command: Command, kind: Kind): void }>) => async () => {
    const { define } = await load();
    return { define: (command: Command) => define(command, kind) };
  };
}

function exampleFor(kind: TargetKind, verb: string): string {
  const [group, name] =
    kind === 'app'
      ? ['app', '-a shop']
      : kind === 'packageInstall'
        ? ['package installed', '-i web']
        : ['package repository', '-r shops'];
  return `strake ${group} ${verb} ${verb === 'list' ? '-A' : `${name} -n shop`}`;
}

export function commonCommands(kind: TargetKind): CommandTable {
  const from = loaderFor(kind);
  return {
    list: {
      summary: 'list them',
      example: exampleFor(kind, 'list'),
      aliases: ['l', 'ls'],
      load: from(() => import('./list.ts')),
    },
    get: {
      summary: 'describe one',
      example: exampleFor(kind, 'get'),
      aliases: ['g'],
      load: from(() => import('./get.ts')),
    },
    status: {
      summary: 'follow one until its run ends, and exit with the outcome',
      example: exampleFor(kind, 'status'),
      aliases: ['s'],
      load: from(() => import('./status.ts')),
    },
    pause: {
      summary: 'stop reconciling one',
      example: exampleFor(kind, 'pause'),
      aliases: ['p'],
      load: from(() => import('./pause.ts')),
    },
    kick: {
      summary: 'reconcile one now, and end its pause',
      example: exampleFor(kind, 'kick'),
      load: from(() => import('./kick.ts')),
    },
    delete: {
      summary: 'delete one, with what it brought',
      example: exampleFor(kind, 'delete'),
      load: from(() => import('./delete.ts')),
    },
  };
}

export function deploymentCommands(kind: Deployable['kind']): CommandTable {
  const from = loaderFor(kind);
  return {
    why: {
      summary: 'find the cause of a failure or of an unhealthy object',
      example: exampleFor(kind, 'why'),
      load: from(() => import('./why.ts')),
    },
    history: {
      summary: 'list its revisions',
      example: exampleFor(kind, 'history'),
      load: from(() => import('./history.ts')),
    },
    diff: {
      summary: 'show what its next run would change',
      example: exampleFor(kind, 'diff'),
      load: from(() => import('./diff.ts')),
    },
    rollback: {
      summary: 'hold it at an earlier revision, or release the hold',
      example: exampleFor(kind, 'rollback'),
      load: from(() => import('./rollback.ts')),
    },
  };
}
