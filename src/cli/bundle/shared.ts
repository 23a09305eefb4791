import { readUserText } from '../../base/index.ts';
import { type Lock, parseLock } from '../../sources/index.ts';
import type { GlobalFlags } from '../flags.ts';
import { usage } from '../flags.ts';
import type { RegistryFlags } from '../registry-flags.ts';

export interface Flags extends GlobalFlags, RegistryFlags {
  bundle?: string;
  image?: string;
  lock?: string;
  lockOutput?: string;
  cosignKey?: string;
}

export function oneOf<Name extends string>(choices: Record<Name, string | undefined>): [Name, string] {
  const [first, second] = Object.entries(choices).filter(([, value]) => value !== undefined);
  if (first && !second) return first as [Name, string];
  throw usage(
    `give one of ${Object.keys(choices)
      .map((name) => `--${name}`)
      .join(', ')}`,
  );
}

export function verificationOf({ cosignKey }: Flags) {
  return cosignKey === undefined ? undefined : { publicKey: readUserText(cosignKey) };
}

export function readLock(file: string): Lock {
  return parseLock(readUserText(file), file);
}
