import type { Command } from 'commander';
import { readProject, releasePackage } from '../../authoring/index.ts';
import { counted, printable } from '../../base/index.ts';
import { readSettings } from '../../installs/index.ts';
import { inputOptions } from '../input-options.ts';
import { interruptSignal } from '../interrupt.ts';
import { colors, print, printJson } from '../output.ts';
import { addRegistryFlags, type RegistryFlags, registryContext } from '../registry-flags.ts';
import { addProjectFlags, ask, imageQuestion, type ProjectFlags, timeStamped } from './project-flags.ts';

interface Flags extends ProjectFlags, RegistryFlags {
  version?: string;
  image?: string;
  tag?: string;
  copyTo: string;
  repoOutput?: string;
  openapiSchema: boolean;
  buildValues?: string;
  buildYttValidations: boolean;
}

export function define(command: Command): void {
  addProjectFlags(command)
    .option('-v, --version <version>', "the package's version (default: 0.0.0+build.TIME)")
    .option('--image <repository>', 'where to push (default: what package-build.yml says)')
    .option('-t, --tag <tag>', "the bundle's tag (default: build-TIME)")
    .option('--copy-to <folder>', 'where the Package and its metadata go', 'carvel-artifacts')
    .option('--repo-output <folder>', 'also add them to the repository in this folder')
    .option('--openapi-schema', 'describe its values, from the ytt schema or the chart; =false does not', true)
    .option('--build-values <file>', 'values to render with while its images are looked for')
    .option('--build-ytt-validations', "check the ytt schema's rules while doing so; =false does not", true);
  addRegistryFlags(command).action(() => release(command.optsWithGlobals<Flags>()));
}

async function release(flags: Flags): Promise<void> {
  const signal = interruptSignal();
  const project = readProject('.');
  const { version = timeStamped('0.0.0+build.'), tag = timeStamped('build-'), buildValues } = flags;
  const image = flags.image ?? project.image ?? (await ask(imageQuestion, flags, signal));
  const [values] = buildValues ? await readSettings(buildValues, inputOptions(flags, signal)) : [];
  const request = {
    version,
    image,
    tag,
    withSchema: flags.openapiSchema,
    artifactsFolder: flags.copyTo,
    repositoryFolder: flags.repoOutput,
    values: values && { name: values.name, bytes: Buffer.from(values.text) },
    skipValidation: !flags.buildYttValidations,
  };
  const { bundle, images, hasSchema, files } = await releasePackage(
    project,
    request,
    registryContext(flags, [image], signal),
  );

  const { refName } = project;
  if (flags.json) {
    const locked = images.map(({ id, url }) => ({ image: id, lockedTo: url }));
    return printJson({ type: 'released', name: refName, version, bundle, images: locked, hasSchema, files });
  }
  for (const { id, url } of images) print(printable(`locked ${id} to ${url}`));
  print(`pushed ${bundle}`);
  for (const file of files) print(`wrote ${file}`);
  const schema = hasSchema ? 'a schema of its values' : 'no schema of its values';
  print(
    `${colors.green('Released')} ${refName} ${version}, with ${counted(images.length, 'locked image')} and ${schema}.`,
  );
}
