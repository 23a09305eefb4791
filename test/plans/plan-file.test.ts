import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateIdentity, identityToRecipient } from 'age-encryption';
import { expect, test } from 'vitest';
import { type PlanFile, readPlanFile, writePlanFile } from '../../src/installs/plan/plan-file.ts';
import { diceFrom } from '../support/dice.ts';
import { folderOf } from '../support/files.ts';

const planOf = (holdsSecrets = false) =>
  ({
    kind: 'app',
    digest: 'abc',
    apps: [{ plan: { app: { name: 'shop' }, holdsSecrets, resources: [{ data: { password: 'hünter2' } }] } }],
  }) as unknown as PlanFile;

async function saved(key = '', plan = planOf()) {
  const file = join(folderOf({ 'shop.plan': 'an earlier file, which anyone may read' }), 'shop.plan');
  await writePlanFile(file, plan, key);
  return { file, text: readFileSync(file, 'utf8') };
}

test('it replaces an earlier file with one that only its owner can read, and leaves nothing else', async () => {
  const { file } = await saved();

  expect([statSync(file).mode & 0o777, readdirSync(join(file, '..'))]).toEqual([0o600, ['shop.plan']]);
  expect(await readPlanFile(file, 'app', '')).toEqual(planOf());
});

test.for([
  { name: 'a byte order mark and CRLF', resave: (text) => `\ufeff${text.replaceAll('\n', '\r\n')}` },
  { name: 'UTF-16', resave: (text) => Buffer.from(`\ufeff${text}`, 'utf16le') },
])('it opens after being saved with $name', async ({ resave }) => {
  for (const key of ['', await generateIdentity()]) {
    const { file, text } = await saved(key);
    writeFileSync(file, resave(text));
    expect(await readPlanFile(file, 'app', key)).toEqual(planOf());
  }
});

test('a secret needs a key, and only the secret half of that key opens it', async () => {
  const identity = await generateIdentity();
  const recipient = await identityToRecipient(identity);
  const absent = join(folderOf(), 'shop.plan');
  await expect(writePlanFile(absent, planOf(true), '')).rejects.toMatchObject({ code: 'needs-consent' });
  expect(existsSync(absent)).toBe(false);

  const { file, text } = await saved(recipient, planOf(true));

  expect(text).toMatch(/^-----BEGIN AGE ENCRYPTED FILE-----/);
  expect(await readPlanFile(file, 'app', `# public key: ${recipient}\r\n${identity}\r\n`)).toEqual(planOf(true));
  for (const key of ['', recipient, await generateIdentity(), 'a passphrase'])
    await expect(readPlanFile(file, 'app', key)).rejects.toMatchObject({ code: 'unauthorized' });
  await expect(readPlanFile(file, 'app', identity.slice(0, -1))).rejects.toThrow(/^the age key in \w+ is damaged$/);
});

test.for([
  { name: 'an edit', change: (text) => text.replace('hünter2', 'other'), message: 'has been edited' },
  { name: 'a newer format', change: (text) => text.replace('"format":1', '"format":2'), message: 'has format 2' },
  { name: 'an empty file', change: () => '', message: 'no saved plan' },
  { name: 'a manifest', change: () => 'kind: ConfigMap', message: 'no saved plan' },
])('$name is refused', async ({ change, message }) => {
  const { file, text } = await saved();
  writeFileSync(file, change(text));

  await expect(readPlanFile(file, 'app', '')).rejects.toThrow(message);
});

test("one app's plan is not taken for a stack's", async () => {
  await expect(readPlanFile((await saved()).file, 'stack', '')).rejects.toThrow('the plan of one app');
});

test('a file that is cut, or has lost a character, is refused or gives the very same plan', async () => {
  const dice = diceFrom('plan files');
  for (const key of ['', await generateIdentity()]) {
    const { file, text } = await saved(key);
    for (let round = 0; round < 30; round++) {
      const at = dice.below(text.length);
      writeFileSync(file, text.slice(0, at) + (dice.chance(0.3) ? '' : text.slice(at + 1)));
      const outcome = await readPlanFile(file, 'app', key).catch((error) => error);
      expect(outcome).toEqual(outcome instanceof Error ? expect.objectContaining({ name: 'StrakeError' }) : planOf());
    }
  }
});
