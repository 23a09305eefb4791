import { asText, type JsonObject, numberAt, objectsAt, StrakeError, stringAt } from '../../base/index.ts';
import type { SopsStep } from '../steps.ts';

/** Private keys of one type. */
export interface Keyring {
  type: SopsStep['keyType'];
  /** Where they are from, for messages: `the Secret keys`. */
  holder: string;
  /** Decrypts a message. Undefined if none of these keys is among its recipients. */
  open(armored: string): Promise<Uint8Array | undefined>;
}

export async function readKeyring(type: Keyring['type'], holder: string, text: string): Promise<Keyring> {
  const unusable = (problem: string) => new StrakeError(`${holder} ${problem}`, { code: 'invalid' });
  const open = await (type === 'age' ? ageOpener : pgpOpener)(text, unusable);
  return { type, holder, open: (armored) => open(armored).catch(() => undefined) };
}

type Opener = (text: string, unusable: (problem: string) => Error) => Promise<(armored: string) => Promise<Uint8Array>>;

const ageOpener: Opener = async (text, unusable) => {
  const { armor, Decrypter } = await import('age-encryption');
  const identities = text.replace(/^\s*#.*/gm, '').match(/AGE-SECRET-KEY-\S+/g);
  if (!identities) throw unusable('holds no age key: a line that begins with AGE-SECRET-KEY-');
  const decrypter = new Decrypter();
  try {
    for (const identity of identities) decrypter.addIdentity(identity);
  } catch {
    throw unusable('holds an age key that is damaged');
  }
  return async (armored) => decrypter.decrypt(armor.decode(armored));
};

const pgpOpener: Opener = async (text, unusable) => {
  const openpgp = await import('openpgp');
  const blocks = text.match(/-----BEGIN PGP PRIVATE KEY BLOCK-----[\s\S]*?-----END PGP PRIVATE KEY BLOCK-----/g);
  if (!blocks) throw unusable('holds no PGP private key, as gpg --armor --export-secret-keys writes one');
  const keys = await Promise.all(blocks.map((armoredKeys) => openpgp.readPrivateKeys({ armoredKeys }))).catch(() => {
    throw unusable('holds a PGP key that is damaged');
  });
  const decryptionKeys = keys.flat().filter((key) => key.isDecrypted());
  if (decryptionKeys.length === 0) throw unusable('holds only PGP keys that need a passphrase; export one without');
  return async (armoredMessage) => {
    const message = await openpgp.readMessage({ armoredMessage });
    // What the message holds is a key of 32 bytes.
    const config = { maxDecompressedMessageSize: 2 ** 16 };
    return (await openpgp.decrypt({ message, decryptionKeys, format: 'binary', config })).data;
  };
};

/** The key that a file's values are sealed with. With several key groups, each holds a share of it. */
export async function recoverDataKey(metadata: JsonObject, keyring: Keyring, file: string): Promise<Uint8Array> {
  const listed = objectsAt(metadata, 'key_groups');
  const groups = listed.length > 0 ? listed : [metadata];
  const needed = groups.length > 1 ? numberAt(metadata, 'shamir_threshold') || groups.length : 1;
  const shares: Uint8Array[] = [];
  for (const group of groups) {
    for (const recipient of objectsAt(group, keyring.type)) {
      const share = await keyring.open(stringAt(recipient, 'enc') ?? '');
      if (!share) continue;
      if (groups.length === 1) return share;
      if (shares.push(share) === needed) return combineShares(shares);
      break;
    }
  }
  const recipients = groups.flatMap((group) => [
    ...objectsAt(group, 'age').map(({ recipient }) => `age ${asText(recipient)}`),
    ...objectsAt(group, 'pgp').map(({ fp }) => `pgp ${asText(fp)}`),
  ]);
  const keys = `the ${keyring.type} keys of ${keyring.holder}`;
  const problem = needed > 1 ? `open ${shares.length} of the ${needed} key groups needed` : 'do not open the file';
  throw new StrakeError(`${keys} ${problem}`, {
    code: 'unauthorized',
    at: { file },
    details: recipients.map((recipient) => `it is encrypted to ${recipient}`),
    waysOn: recipients.length > 0 ? [] : ['add an age or PGP recipient to it: no cloud key service is used'],
  });
}

/** Shamir's scheme over GF(256), byte by byte: the polynomial's value at zero. A share's last byte is its x. */
function combineShares(shares: readonly Uint8Array[]): Uint8Array {
  const xs = shares.map((share) => share.at(-1) ?? 0);
  const weights = xs.map((x) =>
    xs.reduce((weight, other) => (other === x ? weight : times(weight, times(other, inverse(other ^ x)))), 1),
  );
  return Uint8Array.from({ length: (shares[0]?.length ?? 1) - 1 }, (_, at) =>
    shares.reduce((sum, share, index) => sum ^ times(share[at] ?? 0, weights[index] ?? 0), 0),
  );
}

function times(a: number, b: number): number {
  let product = 0;
  for (let bit = 7; bit >= 0; bit--) product = (product << 1) ^ ((product >> 7) * 0x11b) ^ (((b >> bit) & 1) * a);
  return product;
}

/** The nonzero elements form a group of 255, so the inverse is the 254th power. */
function inverse(a: number): number {
  return Array.from({ length: 254 }, () => a).reduce(times);
}
