import type { Command } from 'commander';
import { counted } from '../../base/index.ts';
import { connect } from '../connect.ts';
import type { Check } from '../doctor/check.ts';
import { checkCluster } from '../doctor/cluster.ts';
import { checkMachine } from '../doctor/machine.ts';
import type { GlobalFlags } from '../flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { colors, print, printJson } from '../output.ts';
import { linesOf } from '../views/problem.ts';

interface DoctorFlags extends GlobalFlags {
  namespace?: string;
  local?: boolean;
  strict?: boolean;
}

const paints = { ok: colors.green, warning: colors.yellow, failed: colors.red, skipped: colors.dim };

export function define(command: Command): void {
  command
    .option('-n, --namespace <name>', "where you mean to deploy (default: the context's)")
    .option('--local', 'check this machine alone')
    .option('--strict', 'exit with 1 on a warning too')
    .action((_, self: Command) => doctor(self.optsWithGlobals()));
}

async function doctor(flags: DoctorFlags): Promise<void> {
  const signal = interruptSignal();
  const show = (checks: Check[]) => {
    if (!flags.json) for (const check of checks) print(formatCheck(check));
    return checks;
  };
  const local = show(await checkMachine(signal));
  const checks = flags.local
    ? local
    : [...local, ...show(await checkCluster(() => connect(flags), flags.namespace, signal))];
  const count = (status: Check['status']) => checks.filter((check) => check.status === status).length;
  const [failures, warnings] = [count('failed'), count('warning')];
  const ok = failures === 0 && (!flags.strict || warnings === 0);
  if (flags.json) printJson({ type: 'doctor', ok, checks });
  else
    print(
      `\n${failures + warnings === 0 ? 'Nothing to fix.' : `${counted(failures, 'failure')}, ${counted(warnings, 'warning')}.`}`,
    );
  if (!ok) process.exitCode = 1;
}

function formatCheck(check: Check): string {
  const [message, ...rest] = linesOf(check);
  return [
    `${paints[check.status](check.status.padEnd(8))}${colors.bold(check.name)}: ${message}`,
    ...rest.map((line) => `      ${line}`),
  ].join('\n');
}
