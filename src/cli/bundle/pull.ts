import { printable } from '../../base/index.ts';
import { pullFiles } from '../../sources/index.ts';
import { usage } from '../flags.ts';
import { interruptSignal } from '../interrupt.ts';
import { print, printJson } from '../output.ts';
import { claimOutputFolder } from '../output-folder.ts';
import { registryContext } from '../registry-flags.ts';
import { TransferProgress } from '../views/transfers.ts';
import { type Flags, oneOf, readLock, verificationOf } from './shared.ts';

interface PullFlags extends Flags {
  output: string;
  force?: boolean;
  recursive?: boolean;
  imageIsBundleCheck?: boolean;
}

export async function pull(flags: PullFlags): Promise<void> {
  const [kind, given] = oneOf({ bundle: flags.bundle, image: flags.image, lock: flags.lock });
  const lock = kind === 'lock' ? readLock(given) : undefined;
  if (lock?.kind === 'ImagesLock') throw usage(`${given} is an ImagesLock; a pull takes a BundleLock`);
  if (kind === 'image' && flags.recursive) throw usage('only a bundle has nested bundles: use -b');
  const ref = lock?.image ?? given;
  const as = kind !== 'image' ? 'bundle' : flags.imageIsBundleCheck === false ? 'either' : 'image';
  const options = {
    as,
    output: flags.output,
    beforeReplacing: (folder: string) => claimOutputFolder(folder, flags.output, flags.force ?? false),
    recursive: flags.recursive,
    verification: verificationOf(flags),
  } as const;
  const context = registryContext(flags, [ref], interruptSignal());
  const pulled = await new TransferProgress('pulling').during(context, (shown) => pullFiles(ref, options, shown));
  if (flags.json) return printJson({ type: 'pulled', ...pulled, output: flags.output });
  print(`Pulled ${pulled.image} into ${printable(flags.output)}`);
  if (pulled.relocated) print('Its images are in the same repository, and its lock now points there.');
}
