// A tar of a few large files, read and written by position: a stream would have to pass through all of them.
import type { FileHandle } from 'node:fs/promises';

export const blockSize = 512;

export interface Span {
  start: number;
  size: number;
}

export function padded(size: number): number {
  return Math.ceil(size / blockSize) * blockSize;
}

const octal = (value: number, width: number) => value.toString(8).padStart(width, '0');
const checksumOf = (block: Buffer) => block.reduce((sum, byte, at) => sum + (at >= 148 && at < 156 ? 32 : byte), 0);

/** For a name of up to 100 bytes. */
export function fileHeader(name: string, size: number): Buffer {
  const block = Buffer.alloc(blockSize);
  block.write(name, 0, 100);
  block.write(['0000644', '0000000', '0000000', octal(size, 11).slice(-11), octal(0, 11)].join('\0'), 100);
  // From 8 GiB on, the size is binary behind a flag bit.
  if (size >= 8 ** 11) block.fill(0, 124, 136).fill(0x80, 124, 125).writeBigUInt64BE(BigInt(size), 128);
  block.write('0', 156);
  block.write('ustar\x0000', 257);
  block.write(`${octal(checksumOf(block), 6)}\0 `, 148);
  return block;
}

/** Recognises a tar header by its checksum, since the oldest format has no magic number. */
export function isTarHeader(block: Buffer): boolean {
  return (
    block.length >= blockSize &&
    checksumOf(block.subarray(0, blockSize)) === Number.parseInt(block.toString('latin1', 148, 156), 8)
  );
}

export async function readAt(file: FileHandle, { start, size }: Span): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.alloc(size), 0, size, start);
  return buffer.subarray(0, bytesRead);
}

/** Where the content of each whole file lies. The list ends where the tar ends, is cut off or is damaged. */
export async function listTar(file: FileHandle): Promise<Map<string, Span>> {
  const spans = new Map<string, Span>();
  const length = (await file.stat()).size;
  let extended = '';
  for (let at = 0; ; ) {
    const block = await readAt(file, { start: at, size: blockSize });
    if (!isTarHeader(block)) return spans;
    const field = (name: string) => new RegExp(`^\\d+ ${name}=(.*)$`, 'm').exec(extended)?.[1];
    const own =
      block[124] === 0x80 ? Number(block.readBigUInt64BE(128)) : Number.parseInt(block.toString('latin1', 124, 136), 8);
    const span = { start: at + blockSize, size: Number(field('size') ?? own) };
    if (!(Number.isInteger(span.size) && span.size >= 0 && span.start + span.size <= length)) return spans;
    const name = field('path') ?? block.toString('utf8', 0, 100).replace(/\0.*/s, '');
    const isExtension = block.toString('latin1', 156, 157) === 'x';
    if (!isExtension) spans.set(name.replace(/^\.\//, ''), span);
    extended = isExtension ? (await readAt(file, { ...span, size: Math.min(span.size, 65_536) })).toString() : '';
    at = span.start + padded(span.size);
  }
}
