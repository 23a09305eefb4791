import type { Command } from 'commander';
import { printable } from '../../base/index.ts';
import { assessManifests } from '../../deploy/index.ts';
import { readLocalInput } from '../../installs/index.ts';
import { identityOf, nameOf, parseManifests } from '../../manifest/index.ts';
import { evaluators } from '../evaluators.ts';
import { repeated, usage } from '../flags.ts';
import { inputOptions } from '../input-options.ts';
import { interruptSignal } from '../interrupt.ts';
import { formatTable, mask, print, printJson } from '../output.ts';
import { formatStanding, formatTally } from '../views/health.ts';

interface Flags {
  file: string[];
  json?: boolean;
}

export function define(command: Command): void {
  command
    .requiredOption(
      '-f, --file <path>',
      'a file or folder of objects with their status, CRDs and kapp Configs, or - for standard input; repeatable',
      repeated,
    )
    .action(() => judge(command.optsWithGlobals<Flags>()));
}

async function judge({ file: paths, json }: Flags): Promise<void> {
  const signal = interruptSignal();
  if (paths.filter((path) => path === '-').length > 1)
    throw usage('standard input can be read only once', 'give -f - once');
  const files = (await Promise.all(paths.map((path) => readLocalInput(path, inputOptions({}, signal))))).flat();
  const manifests = files.flatMap(({ name, text }) => parseManifests(text, name));
  const reports = await assessManifests(manifests, evaluators, mask);
  if (reports.length === 0) throw usage('the input holds no objects', 'give it what kubectl get -o yaml prints');

  if (json) {
    for (const { object, health } of reports)
      printJson({ ...identityOf(object), state: health.state, cause: health.state === 'ready' ? '' : health.cause });
    return;
  }
  const rows = reports.map(({ object, health }) => [printable(nameOf(identityOf(object))), formatStanding(health)]);
  print(`${formatTable(['OBJECT', 'HEALTH'], rows)}\n`);
  print(formatTally(reports.map(({ health }) => health.state)));
}
