import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { expect, inject, test } from 'vitest';
import { folderOf } from '../support/files.ts';
import { isolatedEnv } from '../support/strake.ts';

function shell(script: string) {
  const cwd = folderOf({ 'big.yml': `text: ${'x'.repeat(200_000)}\n` });
  const env = isolatedEnv({ NODE: process.execPath, BIN: inject('strakeBin') });
  const prelude = 'set -o pipefail; strake() { "$NODE" "$BIN" "$@"; };';
  return spawnSync('bash', ['-c', `${prelude} ${script}`], { cwd, env, encoding: 'utf8' });
}

test
  .skipIf(!existsSync('/dev/full'))
  .for([
    'strake --help > /dev/full',
    'strake version > /dev/full',
    'strake template -f big.yml > /dev/full',
    'ulimit -f 8; strake template -f big.yml > cut-short.yml',
  ])('%s fails', (script) => {
  expect(shell(script)).toMatchObject({ status: 1, stderr: expect.stringContaining('the output cannot be written') });
});

test('a reader that has seen enough is no failure', () => {
  expect(shell('strake template -f big.yml | head -c 4')).toMatchObject({ status: 0, stdout: 'text', stderr: '' });
});
