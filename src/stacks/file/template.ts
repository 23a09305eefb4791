// A stack file that is a ytt template. It is loaded on use, so that a plain file does not pay for the language.
import { existsSync } from 'node:fs';
import { basename, dirname, join, posix } from 'node:path';
import { type Json, type JsonPath, readUserText, StrakeError } from '../../base/index.ts';
import { type Origin, parseYaml } from '../../manifest/index.ts';
import { renderYttDocuments } from '../../ytt/index.ts';

/** The documents that the template makes. Their positions are those of the template's own lines. */
export function renderStackTemplate(file: string, text: string): { value: Json; origin: Origin }[] {
  const folder = dirname(file);
  const files = withNamedFiles(folder, basename(file), text);
  const fileMarks = files
    .slice(1)
    .flatMap(({ path }) => (/\.star$|\.lib\.[^./]*$/.test(path) ? [] : `${path}:type=data`));
  try {
    return renderYttDocuments({ files, fileMarks }).flatMap(({ yaml, positionOf }) => {
      const at = (path: JsonPath = []) => {
        const position = positionOf(path);
        return position ? { ...position, file: join(folder, position.file) } : { file };
      };
      return parseYaml(yaml, file).map((value) => ({ value, origin: { at } }));
    });
  } catch (error) {
    if (!(error instanceof StrakeError) || !error.at || error.at.file === file) throw error;
    throw new StrakeError(error.message, { ...error, at: { ...error.at, file: join(folder, error.at.file) } });
  }
}

/** The template, and the files under its folder that it names in `load` and `data.read`, at any depth. */
function withNamedFiles(folder: string, name: string, text: string): { path: string; content: string }[] {
  const found = new Map([[name, text]]);
  for (const [path, content] of found) {
    for (const [, named = ''] of content.matchAll(/\b(?:load|data\.read)\(\s*["']([^"'@][^"']*)["']/g)) {
      const other = posix.join(named.startsWith('/') ? '.' : posix.dirname(path), named);
      if (!found.has(other) && !other.startsWith('../') && existsSync(join(folder, other)))
        found.set(other, readUserText(join(folder, other)));
    }
  }
  return Array.from(found, ([path, content]) => ({ path, content }));
}
