import type { Command } from 'commander';
import { readRepositoryBuild, releaseRepository } from '../../authoring/index.ts';
import { counted } from '../../base/index.ts';
import { interruptSignal } from '../interrupt.ts';
import { colors, print, printJson } from '../output.ts';
import { validName } from '../reconciled/flags.ts';
import { addRegistryFlags, type RegistryFlags, registryContext } from '../registry-flags.ts';
import { addProjectFlags, ask, imageQuestion, type ProjectFlags, timeStamped } from './project-flags.ts';

interface Flags extends ProjectFlags, RegistryFlags {
  version?: string;
  repository?: string;
  image?: string;
  copyTo?: string;
}

export function define(command: Command): void {
  addProjectFlags(command)
    .option('-v, --version <version>', "the bundle's tag (default: 0.0.0-build.TIME)")
    .option('-r, --repository <name>', "the repository's name (default: what pkgrepo-build.yml says)", validName)
    .option('--image <repository>', 'where to push (default: likewise)')
    .option('--copy-to <folder>', 'where package-repository.yml goes');
  addRegistryFlags(command).action(() => release(command.optsWithGlobals<Flags>()));
}

async function release(flags: Flags): Promise<void> {
  const signal = interruptSignal();
  const saved = readRepositoryBuild('.');
  const nameQuestion = { what: "the repository's name", flag: '--repository' };
  const name = flags.repository ?? saved.name ?? (await ask(nameQuestion, flags, signal));
  const image = flags.image ?? saved.image ?? (await ask(imageQuestion, flags, signal));
  const { version = timeStamped('0.0.0-build.'), copyTo: outputFolder } = flags;
  const context = registryContext(flags, [image], signal);
  const { bundle, packages, files } = await releaseRepository('.', { name, image, version, outputFolder }, context);

  if (flags.json) return printJson({ type: 'released', name, version, bundle, packages, files });
  print(`pushed ${bundle}`);
  for (const file of files) print(`wrote ${file}`);
  print(`${colors.green('Released')} the repository ${name} ${version}, with ${counted(packages, 'package version')}.`);
}
