import { join } from 'node:path';
import { StrakeError, statUserFile, writeUserFile } from '../base/index.ts';
import { clusterReader } from '../helm/index.ts';
import { clusterFacts } from '../installs/index.ts';
import { parseYaml } from '../manifest/index.ts';
import { formatImgpkgLock, formatKbldLock, parseTemplateSteps, render } from '../render/index.ts';
import { fetchSteps, parseFetchSteps } from '../sources/index.ts';
import { type AppFlags, type Document, findApp, localSourceContext, namedCluster, typeOf } from './app-file.ts';
import { printNotice, printUnmasked, write } from './output.ts';
import { showingProgress } from './views/transfers.ts';

export interface RenderAppFlags extends AppFlags {
  from?: string;
  lockOutput?: string;
  imgpkgLockOutput?: string;
}

/** Fetches and renders the App or Package among the documents, as the controller would, and prints the result. */
export async function renderApp(
  documents: readonly Document[],
  flags: RenderAppFlags,
  signal: AbortSignal,
): Promise<void> {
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
