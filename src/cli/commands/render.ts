import type { Command } from 'commander';
import {
  decrypted,
  isPlainInput,
  loadManifests,
  parseFiles,
  readLocalInput,
  sourceContextOf,
} from '../../installs/index.ts';
import { type Manifest, parseDocuments } from '../../manifest/index.ts';
import { templateChart } from '../../render/index.ts';
import { holdsApp } from '../app-file.ts';
import { addChartFlags, type ChartFlags } from '../chart-flags.ts';
import { releaseSourceOf } from '../chart-source.ts';
import { commaList, pathList, usage } from '../flags.ts';
import { inputOptions } from '../input-options.ts';
import { interruptSignal } from '../interrupt.ts';
import { type RenderAppFlags, renderApp } from '../render-app.ts';
import { printResources } from '../views/resources.ts';

interface Flags extends RenderAppFlags, ChartFlags {
  file?: string[];
  kubeVersion?: string;
  apiVersions?: string[];
}

/** What `helm template` calls a release that has no name. */
const defaultName = 'release-name';

export function define(command: Command): void {
  command
    .option(
      '-f, --file <path>',
      'whatever deploy takes, or an App or a Package with the Secrets and ConfigMaps that it names',
      pathList,
    )
    .option(
      '-a, --app <name>',
      `the name of a chart's release (default: ${defaultName}); which App, if the files hold several`,
    )
    .option('-n, --namespace <name>', 'the namespace of a release, or of an App that names none (default: default)')
    .option('--from <folder>', "render this folder in place of what an App's spec.fetch names")
    .option('--lock-output <file>', "write what an App's kbld step resolved, as a kbld Config")
    .option('--imgpkg-lock-output <file>', "the same, as a bundle's image lock")
    .option('--kube-version <version>', "with --chart: the version of Kubernetes to render for (default: Helm's own)")
    .option('--api-versions <versions>', 'with --chart: APIs that the cluster is taken to serve', commaList);
  addChartFlags(command, { deploys: false }).action(() => render(command.optsWithGlobals<Flags>()));
}

async function render(flags: Flags): Promise<void> {
  const { file: paths = [], chart, app: name = defaultName, namespace = 'default' } = flags;
  if (chart && paths.length > 0)
    throw usage('-f names manifests, and cannot be used with --chart', "give the chart's values with --values FILE");
  if (!chart && paths.length === 0)
    throw usage('there is nothing to render', 'name files with -f, or a chart with --chart');
  if (!chart && (flags.kubeVersion || flags.apiVersions))
    throw usage('--kube-version and --api-versions are for a chart', 'name it with --chart');
  const options = inputOptions(flags, interruptSignal());

  // An App is looked for only in plain files: one that a chart makes is among the objects to print.
  const files = [];
  for (const path of paths.every((each) => isPlainInput(each, options)) ? paths : []) {
    files.push(...(await decrypted(await readLocalInput(path, options), options)));
  }
  const documents = files.flatMap((file) => parseDocuments(file.text, file.name));
  const wantsApp = flags.from || flags.lockOutput || flags.imgpkgLockOutput;
  if (wantsApp || holdsApp(documents)) return renderApp(documents, flags, options.signal);

  let manifests: Manifest[];
  if (chart) {
    const { release } = await releaseSourceOf(chart, flags, options);
    const { skipCrds: skipCRDs, hooks, kubeVersion: kubernetesVersion, apiVersions } = flags;
    const request = {
      ...release,
      name,
      namespace,
      skipCRDs,
      skipHooks: hooks === false,
      kubernetesVersion,
      apiVersions,
    };
    manifests = await templateChart(request, { sources: sourceContextOf(options) });
  } else if (files.some(({ piped }) => piped)) manifests = await parseFiles(files, options);
  else ({ manifests } = await loadManifests(paths, { ...options, appName: name, namespace }));
  // Printing nothing would have the next command of a pipe prune everything.
  if (manifests.length === 0 && !chart) throw usage('the input holds no resources', 'check what produced it');
  printResources(
    manifests.map(({ resource }) => resource),
    flags,
  );
}
