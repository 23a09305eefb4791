import type { CommandTable } from '../command-tree.ts';
import { commonCommands, deploymentCommands } from '../reconciled/tables.ts';

const group = (commands: CommandTable) => async () => ({ commands });
const install = (name: string) => ({
  summary: 'install a package, or update its install',
  example: `strake package ${name} -i web -p shop.example.com -v 1.0.0 --values-file values.yml -n shop`,
  load: () => import('../package/install.ts'),
});

const repository: CommandTable = {
  add: {
    summary: 'add a repository, or update it',
    example: 'strake package repository add -r shops --url registry.example.com/shops:1.0.0 -n shop',
    load: () => import('../package/repository-add.ts'),
  },
  update: {
    summary: 'change where a repository comes from',
    example: 'strake package repository update -r shops --url registry.example.com/shops:1.1.0 -n shop',
    load: () => import('../package/repository-add.ts'),
  },
  ...commonCommands('packageRepository'),
  release: {
    summary: 'push a folder of packages as a repository',
    example: 'strake package repository release --chdir repo -v 1.0.0 -r shops --image registry.example.com/shops',
    load: () => import('../package/repository-release.ts'),
  },
};

const available: CommandTable = {
  list: {
    summary: 'list the packages on offer, or the versions of one',
    example: 'strake package available list -p shop.example.com -n shop',
    aliases: ['l', 'ls'],
    load: () => import('../package/available-list.ts'),
  },
  get: {
    summary: 'describe a package, and the values that it takes',
    example: 'strake package available get -p shop.example.com/1.0.0 --values-schema -n shop',
    aliases: ['g'],
    load: () => import('../package/available-get.ts'),
  },
};

const installed: CommandTable = {
  create: install('installed create'),
  update: {
    summary: "change an install's version or values, and grant the rights that it needs",
    example: 'strake package installed update -i web -v 1.1.0 -n shop',
    load: () => import('../package/install.ts'),
  },
  ...commonCommands('packageInstall'),
  ...deploymentCommands('packageInstall'),
  approve: {
    summary: 'review the upgrade that waits, and let it go ahead',
    example: 'strake package installed approve -i web -n shop',
    load: () => import('../package/approve.ts'),
  },
};

export const commands: CommandTable = {
  repository: {
    summary: 'manage where packages come from',
    example: 'strake package repository list -A',
    aliases: ['repo', 'r'],
    load: group(repository),
  },
  available: {
    summary: 'look through the packages on offer',
    example: 'strake package available list -n shop',
    aliases: ['a'],
    load: group(available),
  },
  install: install('install'),
  installed: {
    summary: 'manage installed packages',
    example: 'strake package installed list -A',
    aliases: ['i'],
    load: group(installed),
  },
  init: {
    summary: 'start a package from manifests or a chart',
    example: 'strake package init -p shop.example.com --path config --image registry.example.com/packages/shop',
    load: () => import('../package/init.ts'),
  },
  release: {
    summary: "lock a package's images, push it and write its Package",
    example: 'strake package release -v 1.0.0 --repo-output repo',
    load: () => import('../package/release.ts'),
  },
};
