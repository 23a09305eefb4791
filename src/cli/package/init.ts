import { existsSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { type Content, hasProject, initProject, refreshProject } from '../../authoring/index.ts';
import { StrakeError } from '../../base/index.ts';
import { commaList } from '../flags.ts';
import { userSourceContext } from '../input-options.ts';
import { interruptSignal } from '../interrupt.ts';
import { colors, print, printJson } from '../output.ts';
import { addProjectFlags, ask, type ProjectFlags } from './project-flags.ts';

interface Flags extends ProjectFlags {
  package?: string;
  image?: string;
  path?: string[];
  helmRepository?: string;
  chart?: string;
  chartVersion?: string;
  git?: string;
  ref?: string;
  url?: string;
}

export function define(command: Command): void {
  const source = (flags: string, description: string, ...others: string[]) =>
    command.addOption(new Option(flags, description).conflicts(others));
  addProjectFlags(command)
    .option('-p, --package <name>', "the package's name, such as shop.example.com")
    .option('--image <repository>', 'where its releases are pushed')
    .optionsGroup('Where its content comes from:')
    .option('--path <path>', 'manifests, ytt templates or a chart in this folder, or within --git', commaList);
  source('--helm-repository <url>', 'a chart repository, or an oci:// address', 'git', 'url', 'path');
  source('--chart <name>', 'the chart in it', 'git', 'url', 'path');
  source('--chart-version <version>', 'its version (default: the highest)', 'git', 'url', 'path');
  source('--git <url>', 'a git repository', 'url');
  source('--ref <ref>', 'its tag, commit or origin/branch (default: origin/main)', 'url');
  source('--url <url>', "a manifest or an archive, such as a release's asset", 'path');
  command.action(() => init(command.optsWithGlobals<Flags>()));
}

async function init(flags: Flags): Promise<void> {
  const signal = interruptSignal();
  const context = userSourceContext(flags, signal);
  if (hasProject('.')) {
    const { package: name, image, path, helmRepository, chart, chartVersion, git, ref, url } = flags;
    if ([name, image, path, helmRepository, chart, chartVersion, git, ref, url].some(Boolean)) {
      const waysOn = ['edit package-build.yml or vendir.yml, then run this again without flags'];
      throw new StrakeError('this folder has a project already, whose files are never replaced', {
        code: 'exists',
        waysOn,
      });
    }
    const { fetched } = await refreshProject('.', context);
    if (flags.json) return printJson({ type: 'initialized', files: [], fetched });
    return print(`The project's files are in order${fetched ? ', and its sources were fetched again' : ''}.`);
  }

  const refName = flags.package ?? (await ask({ what: "the package's name", flag: '--package' }, flags, signal));
  const content = await contentOf(flags, signal);
  const files = await initProject('.', { refName, content, image: flags.image }, context);
  if (flags.json) return printJson({ type: 'initialized', files, fetched: content.from !== 'local' });
  print(`${colors.green('Wrote')} ${files.join(', ')}.`);
  print('Describe the package in package-resources.yml; then strake package release -v 1.0.0 releases it.');
}

async function contentOf(flags: Flags, signal: AbortSignal): Promise<Content> {
  const need = async (given: string | undefined, what: string, flag: string, fallback?: string) =>
    given ?? (await ask({ what, flag, fallback }, flags, signal));
  if (flags.helmRepository || flags.chart || flags.chartVersion) {
    const url = await need(flags.helmRepository, "the chart repository's address", '--helm-repository');
    return {
      from: 'helm',
      url,
      name: await need(flags.chart, "the chart's name", '--chart'),
      version: flags.chartVersion,
    };
  }
  if (flags.git || flags.ref) {
    const url = await need(flags.git, "the git repository's address", '--git');
    return { from: 'git', url, ref: flags.ref ?? 'origin/main', paths: flags.path ?? [] };
  }
  if (flags.url) return { from: 'http', url: flags.url };
  const usual = existsSync('config') ? 'config' : undefined;
  const paths = await need(flags.path?.join(','), 'the folder that holds its manifests or chart', '--path', usual);
  return { from: 'local', paths: paths.split(',').map((path) => path.trim()) };
}
