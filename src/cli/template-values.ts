import { decodeText, StrakeError } from '../base/index.ts';
import { decrypted } from '../installs/index.ts';
import { type DataValuesSource, typeByName } from '../ytt/index.ts';
import type { TemplateFileReader } from './template-files.ts';

export interface DataValuesFlags {
  dataValuesFile?: string[];
  dataValuesEnv?: string[];
  dataValuesEnvYaml?: string[];
  dataValue?: string[];
  dataValueYaml?: string[];
  dataValueFile?: string[];
}

/** In ytt's order, which goes by the kind of flag and only then by place on the command line. Later ones win. */
export async function readDataValuesFlags(
  flags: DataValuesFlags,
  reader: TemplateFileReader,
): Promise<DataValuesSource[]> {
  const sources: DataValuesSource[] = [];
  for (const argument of flags.dataValuesFile ?? []) {
    const { library, rest } = splitLibrary(argument);
    for (const file of await reader.read(rest)) {
      const isStray = file.originalPath?.includes('/') && typeByName(file.path) !== 'yaml';
      if (isStray) continue;
      const given = { name: file.path, text: decodeText(file.content, file.path), remote: rest.includes('://') };
      const [clear] = await decrypted([given], reader.options);
      sources.push({ kind: 'file', name: file.path, content: clear?.secret ? clear.text : file.content, library });
    }
  }
  for (const prefix of flags.dataValuesEnv ?? []) sources.push(...fromEnvironment(prefix, 'string'));
  for (const prefix of flags.dataValuesEnvYaml ?? []) sources.push(...fromEnvironment(prefix, 'yaml'));
  for (const pair of flags.dataValue ?? []) sources.push({ kind: 'string', ...fromPair('--data-value', pair) });
  for (const pair of flags.dataValueYaml ?? []) sources.push({ kind: 'yaml', ...fromPair('--data-value-yaml', pair) });
  for (const pair of flags.dataValueFile ?? []) {
    const { content: reference, ...target } = fromPair('--data-value-file', pair);
    const [file, another] = await reader.read(reference);
    if (!file || another) throw new StrakeError(`${target.name} takes a file, not a folder`, { code: 'usage' });
    sources.push({ kind: 'string', ...target, content: file.content });
  }
  return sources;
}

function fromEnvironment(argument: string, kind: 'string' | 'yaml'): DataValuesSource[] {
  const { library, rest } = splitKey(argument);
  const prefix = `${rest}_`;
  return Object.entries(process.env)
    .filter(([name]) => name.startsWith(prefix))
    .map(([name, content = '']) => ({
      kind,
      name: `$${name}`,
      key: name.slice(prefix.length).split('__'),
      content,
      library,
    }));
}

function fromPair(flag: string, pair: string) {
  const equals = pair.indexOf('=');
  // The argument is not quoted back: without its key, it may be a secret.
  if (equals < 0) throw new StrakeError(`${flag} takes key=value`, { code: 'usage' });
  const { library, rest } = splitKey(pair.slice(0, equals));
  return { name: `${flag} ${pair.slice(0, equals)}`, key: rest.split('.'), content: pair.slice(equals + 1), library };
}

function splitKey(argument: string) {
  const split = splitLibrary(argument);
  if (!split.rest.includes(':')) return split;
  throw new StrakeError(`in '${argument}', ':' can only end the name of a library`, {
    code: 'usage',
    waysOn: ['write @library:key'],
  });
}

function splitLibrary(argument: string): { library: string | undefined; rest: string } {
  const [, library, rest = argument] = /^(@[^:]*):(.*)$/s.exec(argument) ?? [];
  if (library === '@') throw new StrakeError(`'${argument}' names no library after '@'`, { code: 'usage' });
  return { library, rest };
}
