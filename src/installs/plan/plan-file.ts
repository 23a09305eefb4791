// The file of a saved plan: JSON with a format version and a checksum, inside age's armor where there is a key.
import { hash, randomUUID } from 'node:crypto';
import { renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import {
  canonicalJson,
  decodeText,
  isObject,
  type Json,
  makeFolder,
  parseJson,
  readUserFile,
  StrakeError,
  statUserFile,
  strakeVersion,
  writingTo,
} from '../../base/index.ts';
import type { SavedPlan } from './saved-plan.ts';

const formatVersion = 1;
const keyVariable = 'STRAKE_PLAN_KEY';
const armorLine = '-----BEGIN AGE ENCRYPTED FILE-----';
/** Far above a stack of hundreds of apps, and below the longest string that Node can hold. */
const maxBytes = 400 * 2 ** 20;

export interface PlanFile<Extra = undefined> {
  /** What the plan is of, and so which command applies it. */
  kind: 'app' | 'stack';
  digest: string;
  /** In the order of their runs. `target` names a cluster of a stack. */
  apps: { target?: string; plan: SavedPlan }[];
  /** What else the command needs, as JSON without secrets. */
  extra?: Extra;
}

/** It replaces the file in one step, with one that only this user can read. */
export async function writePlanFile<Extra>(
  file: string,
  plan: PlanFile<Extra>,
  key = process.env[keyVariable],
): Promise<{ encrypted: boolean }> {
  const secretive = plan.apps.filter(({ plan }) => plan.holdsSecrets).map(({ plan: { app } }) => app.name);
  if (!key && secretive.length > 0) {
    throw new StrakeError(`the plan holds secret values, and is not saved without a key in ${keyVariable}`, {
      code: 'needs-consent',
      details: [`they are in ${[...new Set(secretive)].join(', ')}`],
      waysOn: [`set ${keyVariable} to a key from age-keygen, or to a long passphrase`, 'use the digest with --expect'],
    });
  }
  const body: Json = JSON.parse(JSON.stringify(plan));
  const json = `${JSON.stringify({ format: formatVersion, strake: strakeVersion, checksum: checksumOf(body), plan: body })}\n`;
  const text = key ? await encrypt(json, key) : json;
  if (Buffer.byteLength(text) > maxBytes) throw tooLarge(file);
  const draft = `${file}.${randomUUID()}.tmp`;
  await writingTo(file, () => {
    if (statSync(file, { throwIfNoEntry: false })?.isFile() === false)
      throw new StrakeError('a plan is saved only as a regular file', { code: 'usage', at: { file } });
    makeFolder(dirname(file));
    try {
      writeFileSync(draft, text, { mode: 0o600, flag: 'wx' });
      renameSync(draft, file);
    } finally {
      rmSync(draft, { force: true });
    }
  });
  return { encrypted: Boolean(key) };
}

export async function readPlanFile<Extra = undefined>(
  file: string,
  kind: PlanFile['kind'],
  key = process.env[keyVariable],
): Promise<PlanFile<Extra>> {
  if (statUserFile(file).size > maxBytes) throw tooLarge(file);
  const text = decodeText(readUserFile(file), file).trim();
  const stored = parseJson(text.startsWith(armorLine) ? await decrypt(text, key, file) : text);
  const { format, checksum, plan } = isObject(stored) ? stored : {};
  if (typeof format !== 'number') throw damaged(file, 'this is no saved plan, or it is damaged');
  if (format !== formatVersion) {
    throw new StrakeError(`this plan has format ${format}, and this version of Strake reads format ${formatVersion}`, {
      code: 'unsupported',
      at: { file },
      waysOn: ['apply it with the version that saved it, or make a new plan'],
    });
  }
  if (!isObject(plan) || !Array.isArray(plan.apps) || checksum !== checksumOf(plan))
    throw damaged(file, 'this plan has been edited, or is damaged: its checksum does not match');
  if (plan.kind !== kind) {
    const [what, command] = kind === 'app' ? ['a stack', 'stack deploy'] : ['one app', 'deploy'];
    throw new StrakeError(`this is the plan of ${what}`, {
      code: 'usage',
      at: { file },
      waysOn: [`apply it with strake ${command} --plan`],
    });
  }
  return plan as unknown as PlanFile<Extra>;
}

function checksumOf(plan: Json): string {
  return `sha256:${hash('sha256', canonicalJson(plan))}`;
}

function damaged(file: string, message: string): StrakeError {
  return new StrakeError(message, { code: 'invalid', at: { file }, waysOn: ['make a new plan with diff --save'] });
}

function tooLarge(file: string): StrakeError {
  return new StrakeError(`a plan may have at most ${maxBytes / 2 ** 20} MB`, { code: 'limit', at: { file } });
}

/** The key is what age-keygen writes, or only public keys, which can save a plan but not open one, or a passphrase. */
function parseKey(key: string): { identities: string[]; recipients: string[]; passphrase?: string } {
  const words = key.replace(/^\s*#.*/gm, '').split(/\s+/);
  const identities = words.filter((word) => word.startsWith('AGE-SECRET-KEY-'));
  const recipients = words.filter((word) => /^age1[a-z\d]{50,}$/.test(word));
  return { identities, recipients, passphrase: identities.length + recipients.length > 0 ? undefined : key.trim() };
}

/** The library's message may quote the key. */
function damagedKey(): StrakeError {
  return new StrakeError(`the age key in ${keyVariable} is damaged`, { code: 'invalid' });
}

async function encrypt(text: string, key: string): Promise<string> {
  const { armor, Encrypter, identityToRecipient } = await import('age-encryption');
  const { identities, recipients, passphrase } = parseKey(key);
  const encrypter = new Encrypter();
  if (passphrase === '') throw damagedKey();
  if (passphrase) encrypter.setPassphrase(passphrase);
  try {
    const own = await Promise.all(identities.map((identity) => identityToRecipient(identity)));
    for (const recipient of [...own, ...recipients]) encrypter.addRecipient(recipient);
  } catch {
    throw damagedKey();
  }
  return armor.encode(await encrypter.encrypt(text));
}

async function decrypt(armored: string, key: string | undefined, file: string): Promise<string> {
  const { identities, passphrase } = parseKey(key ?? '');
  const refusal = (message: string) =>
    new StrakeError(message, {
      code: 'unauthorized',
      at: { file },
      waysOn: [`set ${keyVariable} to the secret key or the passphrase that it was saved for`],
    });
  if (!passphrase && identities.length === 0)
    throw refusal(`this plan is encrypted, and ${keyVariable} holds no secret key`);
  const { armor, Decrypter } = await import('age-encryption');
  const decrypter = new Decrypter();
  if (passphrase) decrypter.addPassphrase(passphrase);
  try {
    for (const identity of identities) decrypter.addIdentity(identity);
  } catch {
    throw damagedKey();
  }
  try {
    return await decrypter.decrypt(armor.decode(armored), 'text');
  } catch {
    throw refusal(`the key in ${keyVariable} does not open this plan, or the file is damaged`);
  }
}
