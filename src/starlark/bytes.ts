// Programs see a string as UTF-8 bytes; the host keeps it as JavaScript text, so that nothing is converted on the
// way in or out. A byte that is not part of a valid character (half of "é", or "\xff") is held as the lone
// surrogate U+DC00 + byte. "Bytes" below is a Latin-1 string, one character a byte.
import { allocateText, peekInto, spend, spendOnText } from './limits.ts';

const nonAscii = /[^\0-\x7f]/;
const strayBytePattern = /([\udc80-\udcff])/u;
const strayBase = 0xdc00;
const charactersOrStray =
  /((?:[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]|\xed[\x80-\x9f])[\x80-\xbf]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2}){1,512})|[\x80-\xff]/g;
/** The characters that count as white space. */
export const whiteSpace =
  ' \t\n\v\f\r\x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000';
const replacementCode = 0xfffd;
const worthRemembering = 64;
const mostRemembered = 8;

// The bytes of the last few long strings, so that indexing one in a loop does not scan it on every turn.
const remembered: { text: string; bytes: string }[] = [];

export function isAscii(text: string): boolean {
  return !nonAscii.test(text);
}

/** Whether the text is all characters, with no stray bytes. */
export function isValidUtf8(text: string): boolean {
  return !strayBytePattern.test(text);
}

/** The byte that a code point stands for, if it is a stray one. */
export function strayByte(codePoint: number): number | undefined {
  return codePoint >= strayBase + 0x80 && codePoint <= strayBase + 0xff ? codePoint - strayBase : undefined;
}

export function toBytes(text: string): string {
  if (text.length < worthRemembering) return encode(text);
  const known = remembered.find((entry) => entry.text === text);
  if (known) return known.bytes;
  spendOnText(text.length);
  const bytes = encode(text);
  if (remembered.unshift({ text, bytes }) > mostRemembered) remembered.pop();
  return bytes;
}

/** Lets go of the strings that `toBytes` holds, which may be large or secret. */
export function forgetStrings(): void {
  remembered.length = 0;
}

function encode(text: string): string {
  if (isAscii(text)) return text;
  spend(32 + text.length * (isValidUtf8(text) ? 0.25 : 16));
  return text
    .split(strayBytePattern)
    .map((part, index) =>
      index % 2 ? String.fromCharCode(part.charCodeAt(0) - strayBase) : Buffer.from(part).toString('latin1'),
    )
    .join('');
}

export function fromBytes(bytes: string): string {
  if (isAscii(bytes)) return bytes;
  spend(32 + bytes.length * 4);
  return bytes.replace(charactersOrStray, (stray, characters?: string) =>
    characters ? Buffer.from(characters, 'latin1').toString() : String.fromCharCode(strayBase + stray.charCodeAt(0)),
  );
}

export function toBuffer(text: string): Buffer {
  return isValidUtf8(text) ? Buffer.from(text) : Buffer.from(encode(text), 'latin1');
}

export function fromBuffer(buffer: Buffer): string {
  return fromBytes(buffer.toString('latin1'));
}

/** Text that was put together from pieces, with stray bytes that now form a character made into it. */
export function mend(text: string): string {
  return isValidUtf8(text) ? text : fromBytes(encode(text));
}

/** The string of one byte. */
export function byteText(byte: number): string {
  return String.fromCharCode(byte < 0x80 ? byte : strayBase + byte);
}

/** The string of one code point, if it is in range. A surrogate has no encoding, and becomes U+FFFD. */
export function codePointText(code: number): string | undefined {
  if (code < 0 || code > 0x10ffff) return undefined;
  return String.fromCodePoint(code >= 0xd800 && code <= 0xdfff ? replacementCode : code);
}

/** Each stray byte counts as U+FFFD. */
export function* codePointsOf(text: string): Iterable<number> {
  peekInto(text);
  for (const char of text) {
    const code = char.codePointAt(0) ?? replacementCode;
    yield strayByte(code) === undefined ? code : replacementCode;
  }
}

export function soleCodePoint(text: string): number | undefined {
  const [code, another] = codePointsOf(text);
  return another === undefined ? code : undefined;
}

export function concatenate(left: string, right: string): string {
  // V8 links the two without copying, so growing a string piece by piece is charged for the pieces.
  allocateText(left.length + right.length, right.length);
  return strayByte(right.charCodeAt(0)) === undefined ? left + right : mend(left + right);
}

export function joinText(parts: readonly string[], separator: string): string {
  spend(parts.length);
  allocateText(parts.reduce((length, part) => length + part.length + separator.length, 0));
  return mend(parts.join(separator));
}

/** V8's search is linear for a needle up to this long; beyond it the two lengths can multiply. */
const longestLinearNeedle = 250;

export function indexOfBytes(bytes: string, needle: string, from = 0): number {
  if (needle.length > longestLinearNeedle) spend(((bytes.length - from) * (needle.length - longestLinearNeedle)) / 64);
  const index = bytes.indexOf(needle, from);
  spendOnText((index < 0 ? bytes.length : index) - from);
  return index;
}

export function lastIndexOfBytes(bytes: string, needle: string): number {
  spend((bytes.length * needle.length) / 16);
  return bytes.lastIndexOf(needle);
}
