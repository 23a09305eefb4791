// The package has no dependencies to install: each library is in a bundle, or in dist/node_modules.
import { cp, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { root } from './project.mjs';

/** The command scripts and ytt `require` these when they need them, which is seldom. */
export const seldomUsed = [
  '@aws-sdk/credential-provider-node',
  '@azure/msal-node',
  '@bufbuild/cel',
  'age-encryption',
  'google-auth-library',
  're2js',
  'pako',
  'smol-toml',
  'yaml',
];

/** Under the LGPL, so it stays a package of its own, unchanged, that a user can replace. */
export const unbundled = 'openpgp';

export async function shipLibraries(bundle, outdir) {
  const folderOf = (name) => join(outdir, 'node_modules', name);
  await Promise.all(
    seldomUsed.map(async (name) => {
      const stdin = { contents: `module.exports = require('${name}')`, resolveDir: root };
      await bundle({ stdin, outfile: join(folderOf(name), 'index.js'), format: 'cjs' });
      await writeFile(join(folderOf(name), 'package.json'), JSON.stringify({ name, type: 'commonjs' }));
    }),
  );
  for (const file of ['package.json', 'LICENSE', 'dist/node/openpgp.mjs', 'dist/node/openpgp.min.cjs'])
    await cp(join(root, 'node_modules', unbundled, file), join(folderOf(unbundled), file));
}

/** The licences of the packages that these bundled files came from, which ask to travel with their code. */
export async function writeLicences(inputs, file) {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const notices = [...folders].sort().map(async (relative) => {
    const folder = join(root, relative);
    const { name, version, license } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'));
    const files = (await readdir(folder)).filter((each) => /^(licen[cs]e|notice)(\.|-|$)/i.test(each));
    const texts = await Promise.all(files.map((each) => readFile(join(folder, each), 'utf8')));
    return [`## ${name} ${version} (${license})`, ...texts].join('\n\n');
  });
  await writeFile(file, ['# The libraries in this build', ...(await Promise.all(notices))].join('\n\n'));
}
