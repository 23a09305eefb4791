// Builds what src/cli/launcher.ts runs for the commands whose start-up time counts: for each group of them one script,
// and V8's bytecode for the functions that a sample run calls.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { seldomUsed } from './libraries.mjs';

const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

/** `unused` matches the imports that a group never gets to, such as other commands. */
const groups = {
  template: {
    unused: /^\.\/commands\/(?!template\.ts)|\/read-url\.ts$/,
    sample: ['template', '-f', beside('sample-package'), '--data-values-file', '-', '-v', 'namespace=shop'],
    input: 'replicas: 2',
    status: 0,
  },
  bundle: {
    unused: /^\.\/commands\/(?!bundle\.ts)|^\.\.\/bundle\/(push|copy)\.ts$/,
    // A reference that is none ends the run before any connection is made.
    sample: ['bundle', 'pull', '-b', '_', '-o', 'unused'],
    status: 1,
  },
  deploy: {
    unused: /^\.\/commands\/(?!(deploy|diff|delete|list|status|history|inspect|why)\.ts)/,
    // A name that no app can have ends the run after the manifests are read and before any connection is made.
    sample: ['deploy', '-a', '_', '-f', beside('../../examples/hello'), '-y', '--kubeconfig', beside('no-cluster.yml')],
    status: 1,
  },
  stack: {
    unused: /^\.\/commands\/(?!stack\.ts)|^\.\.\/stack\/(?!(deploy|diff)\.ts)/,
    // A context that the kubeconfig lacks ends the run after the file is read and before any connection is made.
    sample: ['stack', 'deploy', '-f', beside('../../examples/stack'), '-y', '--kubeconfig', beside('no-cluster.yml')],
    status: 1,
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
  for (const [name, { unused, sample, input, status }] of Object.entries(groups)) {
    await bundle({
      entryPoints: ['src/cli/main.ts'],
      outfile: join(outdir, `${name}.script`),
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
    const run = spawnSync(process.execPath, [beside('record-bytecode.mjs'), ...sample], {
      cwd: outdir,
      input,
      env: {},
    });
    if (run.status !== status) throw new Error(`the sample run of strake ${name} failed: ${run.stderr}`);
  }
}
