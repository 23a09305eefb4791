import { join } from 'node:path';
import type { Command } from 'commander';
import { StrakeError, statUserFile, writeUserFile } from '../../base/index.ts';
import { clusterReader } from '../../helm/index.ts';
import { clusterFacts } from '../../installs/index.ts';
import { parseYaml } from '../../manifest/index.ts';
import { formatImgpkgLock, formatKbldLock, parseTemplateSteps, render } from '../../render/index.ts';
import { fetchSteps, parseFetchSteps } from '../../sources/index.ts';
import { type AppFlags, findApp, localSourceContext, namedCluster, readDocuments, typeOf } from '../app-file.ts';
import { commaList } from '../flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { printNotice, printUnmasked, write } from '../output.ts';
import { showingProgress } from '../views/transfers.ts';

interface Flags extends AppFlags {
  file: string[];
  from?: string;
  lockOutput?: string;
  imgpkgLockOutput?: string;
}

export function define(command: Command): void {
  command
    .requiredOption('-f, --file <path>', 'an App or a Package, and the Secrets and ConfigMaps that it names', commaList)
    .option('-a, --app <name>', 'which App, if the files hold several')
    .option('-n, --namespace <name>', 'the namespace of an App that names none')
    .option('--from <folder>', 'render this folder in place of what spec.fetch names')
    .option('--lock-output <file>', 'write what the kbld step resolved, as a kbld Config')
    .option('--imgpkg-lock-output <file>', "write what the kbld step resolved, as a bundle's image lock")
    .action(() => run(command.optsWithGlobals<Flags>()));
}

async function run(flags: Flags): Promise<void> {
  const signal = interruptSignal();
  const documents = await readDocuments(flags.file, signal);
  const app = findApp(documents, flags);
  const steps = parseTemplateSteps(...app.spec('template'));
  const fetch = flags.from ? [] : parseFetchSteps(...app.spec('fetch'));
  if ((flags.lockOutput || flags.imgpkgLockOutput) && !steps.some(({ kind }) => kind === 'kbld')) {
    const waysOn = ['end spec.template with - kbld: {}'];
    throw new StrakeError('there is no kbld step whose lock could be written', { code: 'usage', waysOn });
  }
  if (documents.some((document) => typeOf(document).endsWith(' PackageInstall'))) {
    printNotice('warning', "a PackageInstall's values are not applied; name them in the step's valuesFrom");
  }

  const reach = namedCluster(flags);
  const sources = localSourceContext(documents, { namespace: app.metadata.namespace, cluster: reach }, flags, signal);
  if (flags.from) statUserFile(join(flags.from, '/'));
  const files = flags.from
    ? { folder: flags.from, contentId: '' }
    : await showingProgress(sources, (shown) => fetchSteps(fetch, shown));
  const client = steps.some(({ kind }) => kind === 'helmTemplate') && (await reach('lookup').catch(() => undefined));
  const lookups = client ? { read: clusterReader(client, signal) } : undefined;
  const context = { app: app.metadata, sources, cluster: clusterFacts(reach, signal), lookups };
  const { output, imageLock, warnings } = await render({ ...files, steps }, context);

  for (const warning of warnings) printNotice('warning', warning);
  if (imageLock && flags.lockOutput) await writeUserFile(flags.lockOutput, formatKbldLock(imageLock));
  if (imageLock && flags.imgpkgLockOutput) await writeUserFile(flags.imgpkgLockOutput, formatImgpkgLock(imageLock));
  if (flags.json)
    printUnmasked(JSON.stringify({ apiVersion: 'v1', kind: 'List', items: parseYaml(output.text, output.name) }));
  else write(output.text);
}
