// Runs test/image on the image's file system: `npm run image -- FOLDER`. Without a folder, it assembles one.
import { join, resolve } from 'node:path';
import { assembleImage } from './support/assemble-image.mjs';
import { installDependencies, root, step } from './support/project.mjs';

if (process.getuid?.() !== 0) {
  console.error('this needs root on Linux, for chroot and mounts');
  process.exit(1);
}
installDependencies();
process.env.STRAKE_TEST_IMAGE = resolve(process.argv[2] ?? assembleImage(join(root, '.build', 'image')));
step(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', 'test/image']);
