import type { Position } from '../../base/index.ts';
import { parseYaml } from '../../manifest/index.ts';
import type { InputFile } from './files.ts';

const annotation = /(?<=^|\s)#@(?=[ \t]+\S|(?:data|overlay|schema|assert|yaml|template|library)\/)/g;

/** Where the first ytt annotation of these files stands, if they are templates. */
export function firstYttAnnotation(files: readonly InputFile[]): Position | undefined {
  for (const { name, text } of files) {
    const line = yttAnnotationLine(text);
    if (line) return { file: name, line };
  }
  return undefined;
}

/**
 * The line of the first ytt annotation of a YAML text, if it has one. An annotation inside a string does not count:
 * plain manifests carry whole overlays that way.
 */
export function yttAnnotationLine(text: string): number | undefined {
  const offsets = text.includes('#@') ? Array.from(text.matchAll(annotation), ({ index }) => index) : [];
  if (offsets.length === 0) return undefined;
  const inString = stringTest(text);
  const first = offsets.find((offset) => !inString(offset));
  return first === undefined ? undefined : text.slice(0, first).split('\n').length;
}

/** Each annotation is marked with its offset. The marks that survive parsing were not in comments. */
function stringTest(text: string): (offset: number) => boolean {
  try {
    const marked = text.replace(annotation, (_, offset) => `#@\ue000${offset}`);
    const survivors = JSON.stringify(parseYaml(marked, '')).matchAll(/\ue000(\d+)/g);
    const inStrings = new Set(Array.from(survivors, ([, offset]) => Number(offset)));
    return (offset) => inStrings.has(offset);
  } catch {
    // No string reaches back to the margin.
    return (offset) => offset > 0 && text[offset - 1] !== '\n';
  }
}
