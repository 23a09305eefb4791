// An esbuild plugin that points each import of a folder's index.ts at the file that defines the name. Through an index.ts,
// a command would load at its start all that any part of the bundle uses of that folder.
import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';

/** `a, type B, c as d` gives `[['a', 'a'], ['c', 'd']]`. */
function namesIn(list) {
  const values = list.split(',').filter((item) => item.trim() && !/^\s*type\s/.test(item));
  return values.map((item) => item.trim().split(' as ')).map(([name, alias = name]) => [name, alias]);
}

const exportsByIndex = new Map();

/** The file that defines a name, and what it is called there. */
function definitionOf(name, file) {
  if (!file.endsWith('index.ts')) return { name, file };
  if (!exportsByIndex.has(file)) {
    const lines = [...readFileSync(file, 'utf8').matchAll(/^export \{([^}]*)\} from '(.*)';/gm)];
    const entries = lines.flatMap(([, list, from]) => namesIn(list).map(([own, alias]) => [alias, [own, from]]));
    exportsByIndex.set(file, new Map(entries));
  }
  const [own, from] = exportsByIndex.get(file).get(name) ?? [];
  return own ? definitionOf(own, resolve(dirname(file), from)) : { name, file };
}

export const directImports = {
  name: 'direct-imports',
  setup(plugin) {
    plugin.onLoad({ filter: /[\\/]src[\\/].*\.ts$/ }, ({ path }) => {
      const direct = (_, keyword, list, from) =>
        namesIn(list)
          .map(([name, alias]) => ({ ...definitionOf(name, resolve(dirname(path), from)), alias }))
          .map(({ name, file, alias }) => `${keyword} { ${name} as ${alias} } from ${JSON.stringify(file)};`)
          .join(' ');
      const contents = readFileSync(path, 'utf8').replace(
        /^(import|export) \{([^}]*)\} from '(\..*\/index\.ts)';/gm,
        direct,
      );
      return { contents, loader: 'ts' };
    });
  },
};
