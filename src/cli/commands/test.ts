import { type Command, InvalidArgumentError } from 'commander';
import { StrakeError } from '../../base/index.ts';
import { addAppFlags } from '../app-flags.ts';
import { commaList, duration, usage } from '../flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { addKindFlag, type InstallFlags, readNamed } from '../named-install.ts';
import { runTests } from '../run-tests.ts';

type Flags = InstallFlags & { filter?: string[]; logs?: boolean; waitTimeout?: number };

export function define(command: Command): void {
  addKindFlag(addAppFlags(command))
    .option('--filter <name=test>', 'only this test, or with !name=test all but it; repeatable', filters)
    .option('--logs', 'print the logs of the tests that pass too')
    .option('--wait-timeout <duration>', 'give up waiting after this long (default: 5m)', duration)
    .action(async () => {
      const flags = command.optsWithGlobals<Flags>();
      const signal = interruptSignal();
      const { client, app, release, title, hidden } = await readNamed(flags, signal);
      if (!release) throw usage(`the ${title} is no Helm release, so it has no tests`, 'strake why checks its health');
      if (hidden) throw new StrakeError(`the ${title} cannot be tested from here: ${hidden}`, { code: 'forbidden' });
      const named = (lead: string) =>
        flags.filter?.flatMap((one) => (one.startsWith(lead) ? one.slice(lead.length) : []));
      await runTests(
        client,
        { app, release, signal, filter: { only: named('name='), except: named('!name=') } },
        flags,
      );
    });
}

function filters(value: string, earlier: string[] = []): string[] {
  const all = commaList(value, earlier);
  if (all.length === earlier.length || all.some((one) => !/^!?name=./.test(one)))
    throw new InvalidArgumentError('Write it as name=TEST or !name=TEST.');
  return all;
}
