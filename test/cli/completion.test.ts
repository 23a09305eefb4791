import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, inject } from 'vitest';
import { loadConnection } from '../../src/kube/index.ts';
import { test } from '../support/cluster.ts';
import { folderOf } from '../support/files.ts';
import { runProgram } from '../support/programs.ts';
import { strake } from '../support/strake.ts';

const firstColumn = (text) => text.split('\n').flatMap((line) => line.split('\t')[0] || []);
const asWords = (line) => line.split(' ').map((word) => `--word=${word}`);

/** What a shell offers for a line, in a folder that holds `app.yml`. */
const shells = {
  bash: `eval "$(strake completion bash)"
    COMP_LINE=$LINE COMP_POINT=\${#LINE}; _strake strake "\${LINE##*[ =]}"; printf '%s\\n' "\${COMPREPLY[@]}"`,
  fish: 'strake completion fish | source; complete --do-complete "$LINE"',
};

function offeredBy(shell, line) {
  const cwd = folderOf({ 'app.yml': '', 'bin/strake': `#!/bin/sh\nexec node '${inject('strakeBin')}' "$@"\n` });
  chmodSync(join(cwd, 'bin/strake'), 0o755);
  const env = { LINE: line, HOME: cwd, PATH: join(cwd, 'bin') + delimiter + process.env.PATH };
  return runProgram(shell, ['-c', shells[shell]], { cwd, env }).then(({ stdout }) => firstColumn(stdout));
}

test.for([
  { line: 'de', offers: ['deploy', 'delete'] },
  { line: '--context x pkg i ki', offers: ['kick'] },
  { line: 'deploy -y --wait-t', offers: ['--wait-timeout'] },
  { line: 'deploy --existing ', offers: ['refuse', 'share-namespaces', 'adopt'] },
  { line: 'deploy --wait=f', offers: ['--wait=false'] },
  { line: 'deploy --kube-api', offers: [] },
  { line: 'deploy -f ', offers: [] },
  { line: 'completion z', offers: ['zsh'] },
  { line: 'delete -a ', offers: [] },
])('"$line" completes to $offers', async ({ line, offers }) => {
  const { code, stdout, stderr } = await strake(['completion', ...asWords(line)]);

  expect({ code, stderr, offers: firstColumn(stdout) }).toEqual({ code: 0, stderr: '', offers });
});

test('names come from the cluster and the namespace that the line names', async ({ cluster }) => {
  await cluster.strake(['deploy', '-a', 'shop', '-f', 'examples/hello/page.yml', '-y']);
  const offered = async (line) =>
    firstColumn((await strake(['completion', ...asWords(`--kubeconfig ${cluster.kubeconfig} ${line}`)])).stdout);

  expect(await offered('why -a ')).toEqual(['shop']);
  expect(await offered('why -n kube-public -a ')).toEqual([]);
  expect(await offered('why --context ')).toEqual([loadConnection({ kubeconfig: cluster.kubeconfig }).context]);
  expect(await offered('why -n kube-p')).toEqual(['kube-public']);
});

test.for([
  { shell: 'bash', line: 'strake bundle pu', offers: ['push', 'pull'] },
  { shell: 'bash', line: 'strake deploy --existing=ad', offers: ['adopt'] },
  { shell: 'bash', line: 'strake completion ', offers: ['bash', 'zsh', 'fish'] },
  { shell: 'fish', line: 'strake bundle pu', offers: ['pull', 'push'] },
  { shell: 'fish', line: 'strake deploy -f ap', offers: ['app.yml'] },
])('$shell completes "$line"', async ({ shell, line, offers }) => {
  expect(await offeredBy(shell, line)).toEqual(offers);
});
