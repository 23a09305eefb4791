import { type Command, Option } from 'commander';
import { StrakeError } from '../base/index.ts';
import { repeated, wholeNumber } from './flags.ts';

/** The flags of the commands that can act on a Helm release. */
export interface ReleaseFlags {
  hooks?: boolean;
  historyMax?: number;
}

export interface ChartFlags extends ReleaseFlags {
  chart?: string;
  repo?: string;
  version?: string;
  values?: string[];
  set?: string[];
  setString?: string[];
  setJson?: string[];
  setFile?: string[];
  setLiteral?: string[];
  patches?: string[];
  kappConfig?: string[];
  username?: string;
  password?: string;
  caFile?: string;
  insecureSkipTlsVerify?: boolean;
  plainHttp?: boolean;
  skipCrds?: boolean;
  takeOwnership?: boolean;
  forceUpgrade?: boolean;
}

/** What the flags mean for a run of a Helm release. Only when it is spelt out does --wait mean what it does to Helm. */
export function releasePolicyOf(flags: ReleaseFlags & { wait?: boolean; appChangesMaxToKeep?: number }) {
  const { wait, hooks, historyMax, appChangesMaxToKeep } = flags;
  return { helmWait: wait === true, skipHooks: hooks === false, maxHistory: historyMax ?? appChangesMaxToKeep };
}

const noHooks = () => new Option('--no-hooks', "do not run a chart's hooks");
const historyMax = () =>
  new Option('--history-max <n>', "a release's revisions to keep, or 0 for all (default: 10)").argParser(wholeNumber);

export function addReleaseFlags(command: Command, { history }: { history: boolean }): Command {
  command.addOption(noHooks());
  return history ? command.addOption(historyMax()) : command;
}

/**
 * A command that only renders takes a deploy's very flags, and does not show those that mean nothing to it. `alsoWithout`
 * gives the flags that the command has a use for when no chart is named.
 */
export function addChartFlags(command: Command, { deploys = true, alsoWithout = (): string[] => [] } = {}): Command {
  const list = (flags: string, description: string) => new Option(flags, description).argParser(repeated);
  const options = [
    new Option('--repo <url>', "the chart's repository: http(s)://, oci:// or s3://"),
    new Option('--version <range>', "the chart's version, or a range (default: the highest)"),
    list('--values <file>', 'a file of values, or - for standard input; repeatable'),
    list('--set <key=value>', 'a value, as Helm reads it; repeatable'),
    list('--set-string <key=value>', 'a value that stays text'),
    list('--set-json <key=json>', 'a value in JSON'),
    list('--set-file <key=file>', "a file's content as a value"),
    list('--set-literal <key=value>', 'a value that is taken as it stands'),
    list('--patches <file>', "a file with a kustomization's patches list; repeatable"),
    list('--kapp-config <file>', 'a kapp Config, for wait and rebase rules; repeatable'),
    new Option('--username <name>', 'for a private repository'),
    new Option('--password <password>', 'for a private repository (default: $STRAKE_REPO_PASSWORD)'),
    new Option('--ca-file <file>', "an authority to trust for the chart's download"),
    new Option('--insecure-skip-tls-verify', "do not check the certificate of the chart's server"),
    new Option('--plain-http', 'let the registry speak plain HTTP'),
    new Option('--skip-crds', "leave the chart's crds/ out"),
    new Option('--take-ownership', 'the same as --existing adopt'),
    new Option('--force-upgrade', 'render and upgrade though chart and values are the same'),
    noHooks(),
    historyMax(),
  ];
  const forCluster = ['--kapp-config', '--create-namespace', '--take-ownership', '--force-upgrade', '--history-max'];
  for (const option of options) option.hideHelp(!deploys && forCluster.includes(option.long ?? ''));
  const heading = deploys ? 'Deploying a Helm chart as a release:' : 'Rendering a Helm chart:';
  const chart = new Option(
    '--chart <ref>',
    'a folder, an archive, a URL, oci://…, a path in git, REPO/NAME, or a name in --repo',
  );
  for (const option of [chart, ...options]) command.addOption(option.helpGroup(heading));
  return command.hook('preAction', () => {
    const given = options.filter((option) => command.getOptionValueSource(option.attributeName()) === 'cli');
    const stray = given.find(({ long = '' }) => !alsoWithout().includes(long));
    if (stray && command.getOptionValue('chart') === undefined) {
      throw new StrakeError(`${stray.long} is for a chart, and none is named`, {
        code: 'usage',
        waysOn: ['name it with --chart'],
      });
    }
  });
}
