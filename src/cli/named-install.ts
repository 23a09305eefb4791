// The install that -a names, whichever kind it is.
import { type Command, InvalidArgumentError } from 'commander';
import { StrakeError } from '../base/index.ts';
import { type ObservedApp, observeApp } from '../deploy/index.ts';
import {
  addSpecSecrets,
  type Caller,
  findClusterScoped,
  findInstallNamed,
  type Install,
  type InstallKind,
  installKinds,
  noSuchInstall,
  readInventory,
} from '../installs/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { parseKey } from '../manifest/index.ts';
import { type AppFlags, appOf } from './app-flags.ts';
import { connect } from './connect.ts';
import { evaluators } from './evaluators.ts';
import { mask } from './output.ts';

export interface InstallFlags extends AppFlags {
  kind?: InstallKind;
}

export function addKindFlag(
  command: Command,
  description = 'which install is meant, where several have the name',
): Command {
  return command.option('--kind <kind>', `${description}: ${installKinds.join(', ')}`, (text) => {
    const kind = installKinds.find((known) => known.toLowerCase() === text.toLowerCase());
    if (!kind) throw new InvalidArgumentError(`The kinds are ${installKinds.join(', ')}.`);
    return kind;
  });
}

export function callerOf(client: KubeClient, signal: AbortSignal): Caller {
  return { client, signal, followsKubeconfigs: true };
}

export async function findNamed(
  client: KubeClient,
  flags: InstallFlags,
  signal: AbortSignal,
): Promise<Install | undefined> {
  const [caller, name] = [callerOf(client, signal), { ...appOf(flags, client), kind: flags.kind }];
  const install = await findInstallNamed(caller, name);
  if (install) mask.addLater(() => addSpecSecrets(mask, install));
  // As with kubectl, people name no namespace for a cluster-scoped object.
  const elsewhere =
    !install && (!(flags.namespace || flags.appNamespace) || flags.kind) && (await findClusterScoped(caller, name));
  if (elsewhere) {
    throw new StrakeError(`the cluster-scoped Release ${name.name} deploys to the namespace ${elsewhere.namespace}`, {
      code: 'usage',
      waysOn: [`name it with -n ${elsewhere.namespace}`],
    });
  }
  return install;
}

export async function readNamed(flags: InstallFlags, signal: AbortSignal): Promise<Install> {
  const client = await connect(flags);
  const install = await findNamed(client, flags, signal);
  if (!install) throw noSuchInstall({ ...appOf(flags, client), kind: flags.kind });
  return install;
}

/** The flags that change what a run does, or how its end is told. */
const engineFlags =
  /^--(filter|no-hooks|history-max|existing|adopt-from|dangerous-(allow|override)|app-changes|\w+-exit-status)/;

/** The controller goes by the object's spec, so such a flag would be passed over. */
export function refuseForController(command: Command, { title }: Install): void {
  const stray = command.options.find(
    (option) => engineFlags.test(option.long ?? '') && command.getOptionValueSource(option.attributeName()) === 'cli',
  );
  if (!stray) return;
  throw new StrakeError(`${stray.long} has no meaning for the ${title}, which the controller runs`, {
    code: 'usage',
    waysOn: ["leave it out; the object's spec says how that is done"],
  });
}

/** Its objects as they are now, by namespace, kind and name. */
export async function observeInstall(install: Install): Promise<ObservedApp> {
  const { record } = await readInventory(install);
  const observed = await observeApp(install.client, record, { signal: install.caller.signal, evaluators, mask });
  await mask.complete();
  const { compare } = new Intl.Collator('en', { numeric: true });
  const members = observed.members
    .map((member) => ({ member, ...parseKey(member.key) }))
    .sort((a, b) => compare(a.namespace, b.namespace) || compare(a.kind, b.kind) || compare(a.name, b.name))
    .map(({ member }) => member);
  return { ...observed, members };
}
