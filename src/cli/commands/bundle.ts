import { type Command, InvalidArgumentError, Option } from 'commander';
import { commaList, wholeNumber } from '../flags.ts';
import { printNotice } from '../output.ts';
import { addRegistryFlags } from '../registry-flags.ts';

export function define(command: Command): void {
  const subcommand = (name: string, description: string) =>
    command
      .command(name)
      .description(description)
      .option('-b, --bundle <ref>', 'the bundle')
      .option('-i, --image <ref>', 'a plain image instead');
  const cosignKey = ['--cosign-key <file>', 'require a cosign signature by this public key'] as const;

  subcommand('push', 'push files as a bundle; the same files give the same digest')
    .requiredOption('-f, --file <path>', 'a folder or a file to put in; may be repeated', commaList)
    .option(
      '--file-exclusion <path>',
      "leave out this path, from the bundle's root; may be repeated (default: .git)",
      commaList,
    )
    .option('-l, --labels <key=value>', "a label for the image's config; may be repeated", labels)
    .option('--preserve-permissions', "keep the files' own permissions")
    .option('--lock-images [path]', "first write .imgpkg/images.yml, for the images in the bundle's YAML or in path")
    .option('--lock-output <file>', 'write a BundleLock for what was pushed')
    .action(async (_, own) => (await import('../bundle/push.ts')).push(own.optsWithGlobals()));
  subcommand('pull', "unpack a bundle; a copied one's lock points at the copied images")
    .requiredOption('-o, --output <folder>', 'where to unpack; an earlier pull is replaced')
    .option('--force', 'empty the output folder even if it holds files of yours')
    .option('--lock <file>', 'pull the bundle that this BundleLock names')
    .option('-r, --recursive', 'also unpack nested bundles')
    .option('--image-is-bundle-check', 'refuse a bundle under -i; =false turns that off')
    .option(...cosignKey)
    .action(async (_, own) => (await import('../bundle/pull.ts')).pull(own.optsWithGlobals()));
  subcommand('copy', 'copy a bundle with its images and signatures, to a repository or a tar')
    .option('--lock <file>', 'copy what this BundleLock or ImagesLock names')
    .option('--tar <file>', 'copy from this tar')
    .option('--to-repo <repository>', 'copy everything into this repository')
    .option('--to-tar <file>', 'copy everything into this tar')
    .option('--lock-output <file>', 'write a lock for the copy')
    .option('--concurrency <n>', 'how many blobs to move at once', wholeNumber, 5)
    .option('--cosign-signatures', 'copy signatures too; =false turns that off')
    .option('--include-non-distributable-layers', 'also copy layers that are marked non-distributable')
    .option('--repo-based-tags', "start the copies' tags with their source's path")
    .option('--resume', 'go on from an interrupted copy, which Strake always does')
    .option(...cosignKey)
    .action(async (_, own) => (await import('../bundle/copy.ts')).copy(own.optsWithGlobals()));
  for (const each of command.commands) addImgpkgDisplayFlags(addRegistryFlags(each));
}

/** Scripts written for imgpkg pass these; none changes what is done. */
function addImgpkgDisplayFlags(command: Command): void {
  for (const flag of ['--tty', '--color', '-y, --yes', '--column <names>']) {
    const option = new Option(flag).hideHelp();
    command
      .addOption(option)
      .on(`option:${option.name()}`, () => printNotice('notice', `${option.long} has no meaning here`));
  }
}

function labels(value: string, earlier: Record<string, string> = {}): Record<string, string> {
  const pairs = value.split(/,(?=[^,=]+=)/).map((pair) => /^([^=]+)=(.*)$/s.exec(pair)?.slice(1));
  if (!pairs.every((pair) => pair !== undefined)) throw new InvalidArgumentError('Write key=value.');
  return { ...earlier, ...Object.fromEntries(pairs) };
}
