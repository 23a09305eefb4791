import {
  allocateText,
  type BuiltinBody,
  fail,
  fromBuffer,
  type Kwargs,
  spend,
  toBuffer,
} from '../../starlark/index.ts';
import { flagOption } from './arguments.ts';
import { defineModule, type Module, stringArgument } from './define.ts';

function variantOf(kwargs: Kwargs) {
  return { url: flagOption(kwargs, 'url'), raw: flagOption(kwargs, 'raw'), strict: flagOption(kwargs, 'strict') };
}

function encodeBuffer(bytes: Buffer, { url, raw }: ReturnType<typeof variantOf>): string {
  const length = Math.ceil(bytes.length / 3) * 4;
  allocateText(length);
  const padded = bytes.toString(url ? 'base64url' : 'base64').padEnd(length, '=');
  return raw ? padded.slice(0, Math.ceil((bytes.length * 4) / 3)) : padded;
}

const encode: BuiltinBody = (args, kwargs) => encodeBuffer(toBuffer(stringArgument(args)), variantOf(kwargs));

const decode: BuiltinBody = (args, kwargs) => {
  const given = stringArgument(args);
  spend(32 + given.length);
  const text = given.replace(/[\r\n]+/g, '');
  const variant = variantOf(kwargs);
  // Node decodes any text without complaint. So the bytes are encoded again and compared, ignoring the last digit's
  // spare bits.
  const bytes = Buffer.from(text, 'base64');
  const canonical = encodeBuffer(bytes, variant);
  if (text === canonical) return fromBuffer(bytes);
  const last = Math.ceil((bytes.length * 4) / 3) - 1;
  const isDigit = (variant.url ? /[\w-]/ : /[a-z\d+/]/i).test(text.charAt(last));
  const differsInSpareBits =
    isDigit && canonical === text.slice(0, last) + canonical.charAt(last) + text.slice(last + 1);
  if (differsInSpareBits && !variant.strict) return fromBuffer(bytes);
  return fail(`illegal base64 data at input byte ${faultOffset(text, variant)}`, [
    'for the URL alphabet pass url=True, and for text with no padding raw=True',
  ]);
};

/** The first character that has no place, or else the start of the group that is left unfinished. */
function faultOffset(text: string, { url, raw }: ReturnType<typeof variantOf>): number {
  const digits = text.search(url ? /[^\w-]|$/ : /[^a-z\d+/]|$/i);
  const spare = digits % 4;
  if (digits === text.length) return digits - spare;
  if (raw || spare < 2 || text[digits] !== '=') return digits;
  return Math.min(text.length, digits - spare + 4);
}

export function base64Module(): Module {
  return defineModule('base64', { encode, decode });
}
