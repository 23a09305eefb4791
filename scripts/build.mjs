// Builds the package into dist/, or into the folder named as the first argument. --program-only leaves out the
// dashboard's pages, the library and the licences. STRAKE_PUBLISHED_IMAGE names the image that
// `strake controller install` then defaults to.
//
// The program is a small launcher and chunks that load on use. The everyday commands run from single scripts, with
// bytecode that is recorded here. Each import of an index.ts is pointed at the file that defines the name, so that a
// command loads only what it uses. The package installs no dependencies: with any, `npm install --global GIT-URL` breaks,
// since npm's inner install moves the folder that the outer one is filling.
import { chmod, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { buildCommandScripts } from './support/command-scripts.mjs';
import { directImports } from './support/direct-imports.mjs';
import { shipLibraries, unbundled, writeLicences } from './support/libraries.mjs';
import { root, step } from './support/project.mjs';
import { buildWeb } from './support/web.mjs';

const options = { 'program-only': { type: 'boolean' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const outdir = resolve(positionals[0] ?? join(root, 'dist'));
const inputs = [];

async function bundle({ external = [], define = {}, plugins = [], ...own }) {
  const { metafile } = await build({
    absWorkingDir: root,
    bundle: true,
    platform: 'node',
    target: 'node20',
    // Names stay, so that a stack trace in a bug report can be read.
    minifySyntax: true,
    minifyWhitespace: true,
    lineLimit: 200,
    logLevel: 'warning',
    metafile: true,
    external: [unbundled, ...external],
    define: {
      'process.env.STRAKE_PUBLISHED_IMAGE': JSON.stringify(process.env.STRAKE_PUBLISHED_IMAGE ?? ''),
      ...define,
    },
    plugins: [directImports, ...plugins],
    ...own,
  });
  inputs.push(...Object.keys(metafile.inputs));
}

const inChunks = {
  splitting: true,
  format: 'esm',
  chunkNames: '[name]-[hash]',
  // Bundled CommonJS libraries call require for Node's own modules.
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
};

async function buildProgram() {
  const entryPoints = {
    strake: 'src/cli/main.ts',
    'deep-render-worker': 'src/ytt/deep-render-worker.ts',
    'tenant-worker': 'src/installs/tenant-code/tenant-worker.ts',
    'values-worker': 'src/server/values/values-worker.ts',
  };
  await Promise.all([bundle({ ...inChunks, entryPoints, outdir }), shipLibraries(bundle, outdir)]);
  await buildCommandScripts(bundle, outdir);
  const launcher = join(outdir, 'strake.cjs');
  await bundle({ entryPoints: ['src/cli/launcher.ts'], outfile: launcher, format: 'cjs', external: ['./strake.js'] });
  for (const file of [launcher, join(outdir, 'strake.js')]) await chmod(file, 0o755);
}

/** Apart from the program, whose chunks it would cut smaller, and so slow its start. */
async function buildLibrary() {
  await bundle({ ...inChunks, entryPoints: ['src/library/index.ts'], outdir: join(outdir, 'library') });
  const tsc = 'node_modules/typescript/bin/tsc';
  step(process.execPath, [tsc, '--project', 'tsconfig.library.json', '--outDir', join(outdir, 'types')]);
}

await rm(outdir, { recursive: true, force: true });
await buildProgram();
if (!values['program-only']) {
  await buildLibrary();
  await buildWeb(join(outdir, 'web'));
  await writeLicences(inputs, join(outdir, 'licences.md'));
}
