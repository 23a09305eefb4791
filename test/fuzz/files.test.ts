import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { generateX25519Identity, identityToRecipient } from 'age-encryption';
import { beforeEach, expect } from 'vitest';
import { parseYaml, toYaml } from '../../src/manifest/index.ts';
import { Mask } from '../../src/mask/index.ts';
import { ignoredIn } from '../../src/render/chart/helmignore.ts';
import { readKeyring } from '../../src/render/sops/data-key.ts';
import { decryptDocuments, splitDocuments } from '../../src/render/sops/decrypt.ts';
import { parseIndex } from '../../src/sources/helm/parse-index.ts';
import { unpackFile } from '../../src/sources/index.ts';
import { tar, zip } from '../sources/support.ts';
import { folderOf, writeFiles } from '../support/files.ts';
import { runProgram, usePrograms } from '../support/programs.ts';
import { fuzz } from './fuzz.ts';

const { signal } = new AbortController();
let folder: string;
beforeEach(() => {
  folder = folderOf();
});

const version = { version: '1.10.0', urls: ['web.tgz'], keywords: ['a'], annotations: { category: 'b' } };

fuzz('Helm indexes', {
  cases: 150,
  sample: (dice) => dice.pick([toYaml, JSON.stringify])({ apiVersion: 'v1', entries: { web: [version, version] } }),
  read: (index) => parseIndex(join(writeFiles(folder, { index }), 'index'), 'the index', signal),
});

fuzz('.helmignore', {
  cases: 100,
  sample: () => '# a\n/b/*.tmp\n[c-e]?/\nf\\*\n*.md',
  read: (text) => ignoredIn(writeFiles(folder, { '.helmignore': text }))('docs/a-rather-long-name.md') || undefined,
});

const entries = { 'a/b.yml': 'text', [`${'long/'.repeat(25)}c`]: '', 'a/link': { type: 'symlink', linkname: 'b.yml' } };

async function unpack(archive: Buffer) {
  const target = join(folder, 'within', 'target');
  rmSync(join(folder, 'within'), { recursive: true, force: true });
  mkdirSync(target, { recursive: true });
  writeFileSync(join(folder, 'archive'), archive);
  return unpackFile(join(folder, 'archive'), target, signal).finally(() => {
    expect([...readdirSync(folder), ...readdirSync(join(folder, 'within'))]).toEqual(['archive', 'within', 'target']);
  });
}

/** With its checksums put right, so that a damaged header gets past them. */
function mended(archive: Buffer): Buffer {
  for (let at = 0; at + 512 <= archive.length; at += 512) {
    const header = archive.subarray(at, at + 512);
    if (header.toString('latin1', 257, 262) !== 'ustar') continue;
    const sum = header.fill(' ', 148, 156).reduce((sum, byte) => sum + byte);
    header.write(`${sum.toString(8).padStart(6, '0')}\0`, 148, 'latin1');
  }
  return archive;
}

const archives = {
  tar: () => tar(entries),
  tgz: async () => gzipSync(await tar(entries)),
  zip: () => zip(entries),
};

for (const [format, make] of Object.entries(archives)) {
  fuzz(`${format} archives`, {
    cases: 60,
    sample: async () => (await make()).toString('latin1'),
    read: (bytes) => unpack(mended(Buffer.from(bytes, 'latin1'))),
  });
}

const secrets = { password: 'hunter2', list: [1, { on: true }], open_unencrypted: 'text' };
let encrypting: ReturnType<typeof encrypted> | undefined;

async function encrypted() {
  await usePrograms('sops');
  const identity = await generateX25519Identity();
  const args = ['--disable-version-check', '-e', '--age', await identityToRecipient(identity), 'a.yml'];
  const { stdout } = await runProgram('sops', args, {
    cwd: writeFiles(folder, { 'a.yml': `# note\n${toYaml(secrets)}` }),
  });
  const keyring = await readKeyring('age', 'the Secret keys', identity);
  // Opening the data key is the library's work, and most of a case's cost.
  const opened = new Map();
  const open = (armored) => opened.get(armored) ?? opened.set(armored, keyring.open(armored)).get(armored);
  return { text: stdout, keyring: { ...keyring, open } };
}

fuzz('sops', {
  cases: 200,
  async sample(dice) {
    encrypting ??= encrypted();
    const { text } = await encrypting;
    return dice.chance(0.5) ? text : parseYaml(text, 'a.yml')[0];
  },
  async read(input) {
    const documents = splitDocuments(typeof input === 'string' ? input : toYaml(input));
    const plain = await decryptDocuments(documents, 'a.yml', (await encrypting).keyring, new Mask());
    expect(plain.join('')).toContain(secrets.password);
    return plain;
  },
});
