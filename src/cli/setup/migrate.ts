import { type Command, Option } from 'commander';
import { counted, printable, StrakeError } from '../../base/index.ts';
import { builtin, unlessForbidden } from '../../kube/index.ts';
import type { Resource } from '../../manifest/index.ts';
import type { Assessment } from '../../setup/index.ts';
import {
  controllerApp,
  controllerResources,
  findReaders,
  type Migration,
  moveToStrake,
  planMove,
  planReturn,
  returnToPeers,
  type Work,
} from '../../setup/index.ts';
import { requireConsent } from '../confirm.ts';
import { duration, type GlobalFlags } from '../flags.ts';
import { colors, print, printJson, printNotice } from '../output.ts';
import { linesOf } from '../views/problem.ts';
import {
  addInstallationFlags,
  deploymentOptionsOf,
  explainReaders,
  type InstallationFlags,
} from './installation-flags.ts';
import { workFor } from './work.ts';

interface MigrateFlags extends GlobalFlags, InstallationFlags {
  back?: boolean;
  dryRun?: boolean;
  force?: boolean;
  yes?: boolean;
  waitTimeout?: number;
}

export function defineMigrate(command: Command): void {
  addInstallationFlags(command, 'start no controller, for strake controller run')
    .description('move the cluster from kapp-controller or provider-helm, with no workload restarted')
    .option('--dry-run', 'render every install, list what differs or stands in the way, and stop')
    .addOption(
      new Option('--back', 'return to the old controller').conflicts([
        'image',
        'crdsOnly',
        'catalogReaders',
        'identityAnnotation',
        'identityLabel',
      ]),
    )
    .option('--force', 'go on though the dry run has found obstacles')
    .option('--wait-timeout <duration>', 'give up on any one wait after this long (default: 5m)', duration)
    .option('-y, --yes', 'do not ask for confirmation')
    .action((_, self: Command) => migrate(self.optsWithGlobals()));
}

async function migrate(flags: MigrateFlags): Promise<void> {
  const work = await workFor(flags);
  const { client, signal } = work;
  const onAssessment = (assessment: Assessment) =>
    flags.json ? printJson({ type: 'assessment', ...assessment }) : print(formatAssessment(assessment));
  const resources = flags.back ? [] : await installationOf(work, flags);
  const inCluster = Boolean(
    resources.length > 0 ||
      (await client.get(builtin.deployment, controllerApp, { metadataOnly: true, signal }).catch(unlessForbidden)),
  );
  const migration = await (flags.back ? planReturn : planMove)(work, { inCluster, onAssessment });
  const peers = migration.journal.peers.map(({ name }) => name).join(' and ');
  const blocked = migration.assessments.filter(({ findings }) => findings.some(({ blocks }) => blocks));
  if (blocked.length > 0 && !flags.force) throw obstacles(blocked, flags);

  const route = flags.back ? `back to ${peers}` : `from ${peers} to Strake`;
  if (flags.dryRun) return finish(flags, 'ready', readiness(migration, route));
  if (!flags.back && !inCluster)
    printNotice('warning', 'no controller is started: nothing is reconciled until you run one, or name its --image');
  await requireConsent({ flags, signal }, `Move ${client.server} ${route}?`);
  try {
    if (!flags.back) return await move(work, migration, resources, flags, peers);
    await returnToPeers(work, migration.journal, flags);
    finish(flags, 'returned', `${colors.green('Moved')} ${route}.`);
  } catch (error) {
    throw withWaysToGoOn(error, flags);
  }
}

/** Nothing where no controller is to be started. */
async function installationOf({ client, signal }: Work, flags: MigrateFlags): Promise<Resource[]> {
  const deployment = deploymentOptionsOf(flags);
  if (!deployment && !flags.catalogReaders) return [];
  if (!deployment) {
    throw new StrakeError(
      'a move that starts no controller grants users no rights, so --catalog-readers has no effect',
      {
        code: 'usage',
        waysOn: ['after the move, give it to strake controller install'],
      },
    );
  }
  const readers = await findReaders(client, flags.catalogReaders, signal);
  explainReaders(readers, flags);
  return controllerResources(deployment, undefined, readers);
}

async function move(
  work: Work,
  { journal }: Migration,
  resources: Resource[],
  flags: MigrateFlags,
  peers: string,
): Promise<void> {
  const failed = await moveToStrake(work, journal, resources);
  if (failed?.length) {
    throw new StrakeError(`the cluster is moved, and ${counted(failed.length, 'install')} of it failed under Strake`, {
      code: 'unhealthy',
      details: failed.flatMap(({ subject, findings }) =>
        findings.flatMap(({ message, details = [] }) => [
          `${subject}: ${message}`,
          ...details.map((line) => `  ${line}`),
        ]),
      ),
      waysOn: ["each one's status says how to mend it"],
    });
  }
  const next = failed
    ? ''
    : ' Installs are taken over once a controller runs: strake controller run, or strake controller install --image REF.';
  finish(
    flags,
    failed ? 'moved' : 'awaits-controller',
    `${colors.green('Moved')} from ${peers}, which is stopped and kept for strake controller migrate --back.${next}`,
  );
}

function readiness({ resumes }: Migration, route: string): string {
  return resumes
    ? `The move ${route} has been made or begun. Without --dry-run, whatever is left of it is done.`
    : `${colors.green('Ready')} to move ${route}. Nothing was changed.`;
}

function finish(flags: MigrateFlags, outcome: string, line: string): void {
  if (flags.json) printJson({ type: 'finished', outcome });
  else print(line);
}

function obstacles(blocked: readonly Assessment[], { back }: MigrateFlags): StrakeError {
  const forced = back ? 'those installs are then handed back paused' : 'what is listed above then happens';
  return new StrakeError(
    `the dry run has found obstacles in ${counted(blocked.length, 'place')}; nothing was changed`,
    {
      code: 'needs-consent',
      details: blocked.map(({ subject }) => subject),
      waysOn: ['clear them, as each one says', `add --force: ${forced}`],
    },
  );
}

function withWaysToGoOn(error: unknown, { back }: MigrateFlags): unknown {
  if (!(error instanceof StrakeError)) return error;
  const { code, details, waysOn, at } = error;
  const again =
    code === 'timeout' || code === 'unhealthy' ? [] : ['run the command again: it goes on where it stopped'];
  const ways = [...waysOn, ...again, ...(back ? [] : ['go back: strake controller migrate --back'])];
  return new StrakeError(error.message, { code, at, details, waysOn: ways, cause: error });
}

function formatAssessment({ subject, unchanged, changes = [], diff, findings }: Assessment): string {
  const isBlocked = findings.some(({ blocks }) => blocks);
  const verdict = isBlocked
    ? colors.red('blocked')
    : findings.length + changes.length > 0
      ? colors.yellow('look   ')
      : colors.green('ok     ');
  const counts =
    unchanged === undefined
      ? ''
      : `: ${counted(unchanged, 'object')} unchanged${changes.length > 0 ? `, ${changes.length} to change` : ''}`;
  const lines = [...findings.flatMap(linesOf), ...(diff ? printable(diff).split('\n').map(paint) : [])];
  return [
    `${verdict} ${colors.bold(printable(subject))}${counts}`,
    ...lines.map((line) => line && `        ${line}`),
  ].join('\n');
}

function paint(line: string): string {
  return line.startsWith('+') ? colors.green(line) : line.startsWith('-') ? colors.red(line) : line;
}
