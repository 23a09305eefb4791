import type { Command } from 'commander';
import { counted, printable } from '../../base/index.ts';
import { reportHealth, subjectOf } from '../../deploy/index.ts';
import { type Install, inventoryOf, type Obstacle } from '../../installs/index.ts';
import { parseKey } from '../../manifest/index.ts';
import { addAppFlags, addFilterFlags, type FilterFlags, filterOf } from '../app-flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { addKindFlag, type InstallFlags, observeInstall, readNamed } from '../named-install.ts';
import { colors, print, printJson } from '../output.ts';
import { formatState, formatTally } from '../views/health.ts';
import { objectName } from '../views/object-name.ts';
import { linesOf } from '../views/problem.ts';

type Flags = FilterFlags & { json?: boolean };

export function define(command: Command): void {
  addFilterFlags(addKindFlag(addAppFlags(command))).action(async () => {
    const flags = command.optsWithGlobals<InstallFlags & FilterFlags>();
    await printCauses(await readNamed(flags, interruptSignal()), flags);
  });
}

export async function printCauses(install: Install, flags: Flags): Promise<void> {
  const {
    caller: { signal },
    client,
    app,
    title,
  } = install;
  const { obstacle } = install.controlled ?? {};
  if (obstacle && !flags.json) printObstacle(obstacle);
  if (obstacle && !(await inventoryOf(install)))
    return flags.json ? printJson({ app, healthy: false, obstacle, problems: [] }) : undefined;
  const filter = filterOf(flags);
  const { rules, ...observed } = await observeInstall(install);
  const members = observed.members.filter(
    (member) => filter?.(subjectOf(member.key, member.state === 'present' ? member.live : undefined)) ?? true,
  );
  const reports = (await reportHealth(client, members, rules, signal)).map(({ key, health, explanation }) => ({
    key,
    ...parseKey(key),
    cause: '',
    details: [],
    ...health,
    ...explanation,
  }));
  const problems = reports.filter(({ state }) => state !== 'ready');

  const failure = problems.length === 0 && !filter ? await failureOfLastDeploy(install) : undefined;

  if (flags.json) return printJson({ app, healthy: problems.length === 0, obstacle: obstacle ?? failure, problems });
  if (failure) printObstacle(failure);
  else if (problems.length === 0 && !obstacle) {
    const subject = filter ? `that part of the ${title}` : `the ${title}`;
    return print(`${colors.green('Nothing is wrong:')} ${subject} is healthy (${counted(members.length, 'object')})`);
  }
  for (const { key, state, cause, details } of problems) {
    print(`${colors.bold(objectName(key))}  ${formatState(state)}`);
    print(`  ${printable(cause)}`);
    for (const detail of details) print(colors.dim(`  ${printable(detail)}`));
    print();
  }
  print(formatTally(reports.map(({ state }) => state)));
}

/** A deploy can fail, as in a hook, and leave only healthy objects. The controller reports its own failures. */
async function failureOfLastDeploy(install: Install): Promise<Obstacle | undefined> {
  const { controlled, title, summary } = install;
  if (controlled || summary.state !== 'failed') return undefined;
  const { failure } = await install.describe();
  return {
    message: `${title}: ${summary.cause}`,
    details: failure ? [failure.message] : [],
    waysOn: [`strake history -a ${summary.name} -n ${summary.namespace} shows its revisions`],
  };
}

function printObstacle(obstacle: Obstacle): void {
  const [message = '', ...rest] = linesOf(obstacle);
  print([colors.bold(message), ...rest, ''].join('\n'));
}
