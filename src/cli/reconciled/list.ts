import type { Command } from 'commander';
import {
  describeSource,
  type InstallSummary,
  installOf,
  listInstalls,
  listTargets,
  type Reconciled,
  type TargetKind,
  targetTypes,
} from '../../installs/index.ts';
import { unlessOutOfReach } from '../../kube/index.ts';
import type { NamespaceFlags } from '../app-flags.ts';
import { connect } from '../connect.ts';
import { interruptSignal } from '../interrupt.ts';
import { formatTable, print, printJson } from '../output.ts';
import { formatHealthOf, summaryAsJson } from '../views/installs.ts';
import { cell, formatStatus, paintHealth } from '../views/reconciled.ts';
import { ago } from '../views/status.ts';
import { addScopeFlags } from './flags.ts';

interface Flags extends NamespaceFlags {
  allNamespaces?: boolean;
  wide?: boolean;
}

type Columns<Kind extends TargetKind> = Record<string, (object: Reconciled[Kind], now: number) => string>;

const columns: { [Kind in TargetKind]: Columns<Kind> } = {
  app: {
    INSTALL: (app) => installOf(app)?.name ?? '',
    DEPLOYED: ({ status }, now) => ago(status?.deploy?.startedAt, now),
    HEALTH: ({ status }) => paintHealth(status?.health?.state),
  },
  packageInstall: {
    PACKAGE: ({ spec }) => cell(spec.packageRef?.refName),
    VERSION: ({ status = {} }) => {
      const { rollback, pendingUpgrade, version, lastSucceededVersion } = status;
      if (rollback) return cell(`${rollback.version ?? lastSucceededVersion} (held)`);
      if (pendingUpgrade) return cell(`${version} (${pendingUpgrade.version} waits)`);
      return cell(
        lastSucceededVersion && lastSucceededVersion !== version ? `${lastSucceededVersion} → ${version}` : version,
      );
    },
    HEALTH: ({ status }) => paintHealth(status?.health?.state),
  },
  packageRepository: {
    SOURCE: ({ spec }) => cell(describeSource(spec.fetch), 160),
    PACKAGES: ({ status }) => String(status?.catalog?.packages ?? ''),
  },
  helmRepository: {
    SOURCE: ({ spec }) => cell(describeSource({ helm: { url: spec.url } }), 160),
    PACKAGES: ({ status }) => String(status?.catalog?.versions ?? ''),
  },
};

const wideColumns: Columns<TargetKind> = {
  CONSTRAINTS: ({ spec }) => cell('packageRef' in spec ? spec.packageRef?.versionSelection?.constraints : ''),
  CREATED: ({ metadata }, now) => ago(metadata.creationTimestamp, now),
};

export function define(command: Command, kind: TargetKind): void {
  addScopeFlags(command).option('-A, --all-namespaces', 'list those of all namespaces');
  if (kind === 'packageInstall') command.option('--wide', 'also show version constraints and age');
  command.action(() => list(kind, command.optsWithGlobals<Flags>()));
}

async function list(kind: TargetKind, flags: Flags): Promise<void> {
  const [client, signal] = [await connect(flags), interruptSignal()];
  const namespace = flags.allNamespaces ? undefined : flags.namespace || client.namespace;
  const read = async <Kind extends TargetKind>(kind: Kind) => {
    const shown: Columns<Kind> = {
      ...(!namespace && { NAMESPACE: ({ metadata }) => metadata.namespace ?? '' }),
      NAME: ({ metadata }) => metadata.name,
      ...columns[kind],
      ...(flags.wide && wideColumns),
      STATUS: formatStatus,
    };
    return (await listTargets(client, kind, namespace, signal)).map((object) => {
      const { metadata, spec, status } = object;
      const cells = Object.entries(shown).map(([title, column]) => [title, column(object, client.serverTime())]);
      const item = { kind, namespace: metadata.namespace, name: metadata.name, spec, status };
      return { item, row: Object.fromEntries(cells) as Record<string, string> };
    });
  };
  const [own, chartRepositories = [], installs] = await Promise.all([
    read(kind),
    kind === 'packageRepository' ? read('helmRepository').catch(unlessOutOfReach) : undefined,
    kind === 'packageInstall' ? listInstalls({ client, signal }, namespace).catch(unlessOutOfReach) : undefined,
  ]);
  const all = [...own, ...chartRepositories];
  // `package install` of a chart makes a Release.
  const releases = installs?.listings.map(({ summary }) => summary).filter(({ kind }) => kind === 'release') ?? [];
  if (flags.json) {
    const items = all.map(({ item }) => item);
    return printJson({ kind, items, ...(releases.length > 0 && { releases: releases.map(summaryAsJson) }) });
  }
  const rows = [
    ...all.map(({ row }) => row),
    ...releases.map((release) => releaseRow(release, { namespace, wide: flags.wide, now: client.serverTime() })),
  ];
  if (rows[0]) return print(formatTable(Object.keys(rows[0]), rows.map(Object.values)));
  print(`There is no ${targetTypes[kind].kind}${namespace ? ` in ${namespace}; -A looks in all namespaces` : ''}.`);
}

/** In the columns of a PackageInstall. */
function releaseRow(release: InstallSummary, view: { namespace?: string; wide?: boolean; now: number }) {
  return {
    ...(!view.namespace && { NAMESPACE: release.namespace }),
    NAME: release.name,
    PACKAGE: cell(release.source),
    VERSION: cell(release.version),
    HEALTH: formatHealthOf(release, 40),
    ...(view.wide && { CONSTRAINTS: '', CREATED: ago(release.createdAt, view.now) }),
    STATUS: 'A Release',
  };
}
