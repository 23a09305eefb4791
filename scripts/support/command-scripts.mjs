// Builds what src/cli/launcher.ts runs for the commands whose start-up time counts: for each group of them one script,
// and V8's bytecode for the functions that sample runs call.
import { execFile } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { seldomUsed } from './libraries.mjs';
import { withSampleCluster } from './sample-cluster.mjs';

const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

const ytt = ['template', '-f', beside('sample-package'), '--data-values-file', '-', '-v', 'namespace=shop'];
const deploy = ['deploy', '-a', 'sample', '-y', '-f', beside('sample-app/app.yml')];
const stack = ['stack', 'deploy', '-f', beside('sample-app/strake.yaml'), '--context', 'sample', '-y'];

/** `unused` matches the imports that a group never gets to, such as other commands. `status` is that of each sample. */
const groups = {
  template: {
    unused: /^\.\/commands\/(?!template\.ts)|\/read-url\.ts$/,
    samples: [ytt],
    input: 'replicas: 2',
    status: 0,
  },
  bundle: {
    unused: /^\.\/commands\/(?!bundle\.ts)|^\.\.\/bundle\/(push|copy)\.ts$/,
    // A reference that is none ends the run before any connection is made.
    samples: [['bundle', 'pull', '-b', '_', '-o', 'unused']],
    status: 1,
  },
  deploy: {
    unused: /^\.\/commands\/(?!(deploy|diff|delete|list|status|history|inspect|why)\.ts)/,
    // An install, a deploy that changes nothing, and an upgrade.
    samples: [deploy, deploy, [...deploy, '-f', beside('sample-app/labels.yml')]],
    status: 0,
  },
  stack: {
    unused: /^\.\/commands\/(?!stack\.ts)|^\.\.\/stack\/(?!(deploy|diff)\.ts)/,
    samples: [stack, stack],
    status: 0,
  },
};

function leaveOut(unused) {
  return {
    name: 'leave-out-unused',
    setup(plugin) {
      const without = (path) => ({ path, namespace: 'unused' });
      plugin.onResolve({ filter: /^\./ }, ({ path }) => (unused.test(path) ? without(path) : undefined));
      // Commander can start child processes, and never does for us.
      plugin.onResolve({ filter: /child_process/ }, ({ path, importer }) =>
        importer.includes('commander') ? without(path) : undefined,
      );
      plugin.onLoad({ filter: /^/, namespace: 'unused' }, () => ({ contents: '' }));
    },
  };
}

export async function buildCommandScripts(bundle, outdir) {
  for (const [name, { unused, samples, input, status }] of Object.entries(groups)) {
    const outfile = join(outdir, `${name}.script`);
    await bundle({
      entryPoints: ['src/cli/main.ts'],
      outfile,
      format: 'cjs',
      plugins: [leaveOut(unused)],
      // A script is read whole on every run, and these would be most of it.
      external: seldomUsed,
      // A script that is run from cached bytecode cannot import.
      supported: { 'dynamic-import': false },
      define: { 'import.meta.url': '__filename' },
      banner: { js: '(function(require,__filename){"use strict";' },
      footer: { js: '})' },
    });
    await writeFile(outfile, inAscii(await readFile(outfile, 'utf8')));
    await withSampleCluster((env) => {
      const args = [beside('record-bytecode.mjs'), JSON.stringify({ name, samples, status })];
      const run = promisify(execFile)(process.execPath, args, { cwd: outdir, env });
      run.child.stdin.end(input);
      return run;
    });
  }
}

/** esbuild leaves regular expressions as they are. One wide character in them would double the script's size in memory. */
function inAscii(code) {
  return code.replace(/[\x80-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
