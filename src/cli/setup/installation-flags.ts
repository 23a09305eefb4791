// The flags with which `controller install` and `controller migrate` describe the installation.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { publishedImage } from '../../base/index.ts';
import {
  type DeploymentOptions,
  defaultEphemeralStorage,
  everyone,
  type Readers,
  systemNamespace,
} from '../../setup/index.ts';
import { commaList, wholeNumber } from '../flags.ts';
import { printNotice } from '../output.ts';

export interface InstallationFlags {
  image?: string;
  replicas: number;
  imagePullSecret?: string[];
  ephemeralStorage?: string;
  catalogReaders?: string[];
  identityAnnotation?: Record<string, string>;
  identityLabel?: Record<string, string>;
  crdsOnly?: boolean;
}

export function addInstallationFlags(command: Command, crdsOnlyMeans: string): Command {
  const imageDefault = publishedImage ? ` (default: ${publishedImage})` : ", built from Strake's Dockerfile";
  return command
    .option('--image <ref>', `the controller's image${imageDefault}`)
    .option('--replicas <n>', 'replicas that share the apps', wholeNumber, 1)
    .option('--image-pull-secret <name>', `a pull Secret in ${systemNamespace}; repeatable`, commaList)
    .option(
      '--ephemeral-storage <size>',
      `each pod's disk, for its cache (default: ${defaultEphemeralStorage})`,
      diskSize,
    )
    .option(
      '--catalog-readers <groups>',
      'the groups that may read the global catalog (default: as before, else all who are signed in; on GKE, service accounts)',
      groupList,
    )
    .option(
      '--identity-annotation <name=value>',
      "for the cloud identity of the controller's account and pods; repeatable",
      withPair,
    )
    .option('--identity-label <name=value>', 'the same, as a label; repeatable', withPair)
    .addOption(new Option('--crds-only', crdsOnlyMeans).conflicts(['image', 'identityAnnotation', 'identityLabel']));
}

function withPair(text: string, earlier?: Record<string, string>): Record<string, string> {
  const [, name, value = ''] = /^([^=]+)=(.*)$/.exec(text) ?? [];
  if (name) return { ...earlier, [name]: value };
  throw new InvalidArgumentError('Write it as name=value.');
}

function diskSize(text: string): string {
  if (/^[1-9]\d*Gi$/.test(text)) return text;
  throw new InvalidArgumentError('Write a whole number of gibibytes, such as 8Gi.');
}

function groupList(text: string, earlier?: string[]): string[] {
  const groups = commaList(text, earlier);
  if (groups.length > 0 && groups.every(Boolean)) return groups;
  throw new InvalidArgumentError('Name at least one group.');
}

/** Undefined where no pods are wanted, or there is no image for them. */
export function deploymentOptionsOf(flags: InstallationFlags): DeploymentOptions | undefined {
  const { image = publishedImage, replicas, imagePullSecret: imagePullSecrets, ephemeralStorage, crdsOnly } = flags;
  const cloudIdentity = { annotations: flags.identityAnnotation, labels: flags.identityLabel };
  return image && !crdsOnly ? { image, replicas, imagePullSecrets, ephemeralStorage, cloudIdentity } : undefined;
}

/** Says so where the usual readers were not chosen, and the user has not chosen either. */
export function explainReaders({ catalog, config }: Readers, { catalogReaders }: InstallationFlags): void {
  if (catalogReaders || config.includes(everyone)) return;
  printNotice(
    'notice',
    `only ${catalog.join(', ')} may read the global catalog, since on GKE ${everyone} is any Google account; ` +
      'name other groups with --catalog-readers',
  );
}
