import type { Command } from 'commander';
import {
  decodeText,
  formatPosition,
  messageOf,
  objectsAt,
  printable,
  StrakeError,
  stringAt,
} from '../../base/index.ts';
import {
  formatTemplate,
  quoteJson,
  renderAtAnyDepth,
  renderYtt,
  typeByName,
  type YttFile,
  type YttRequest,
  type YttResult,
} from '../../ytt/index.ts';
import type { GlobalFlags } from '../flags.ts';
import { commaList, repeated } from '../flags.ts';
import { print, printJson, printNotice, write } from '../output.ts';
import { emptyFolder, type ReadingFlags, TemplateFileReader, writeOutputFiles } from '../template-files.ts';
import { type DataValuesFlags, readDataValuesFlags } from '../template-values.ts';

interface Flags extends GlobalFlags, ReadingFlags, DataValuesFlags {
  file?: string[];
  fileMark?: string[];
  ignoreUnknownComments?: boolean;
  implicitMapKeyOverrides?: boolean;
  strict?: boolean;
  dangerousDataValuesDisableValidation?: boolean;
  filesInspect?: boolean;
  dataValuesInspect?: boolean;
  dataValuesSchemaInspect?: boolean;
  output?: string[];
  outputFiles?: string;
  dangerousEmptiedOutputDirectory?: string;
  bulkIn?: string;
  bulkOut?: boolean;
}

const fileHelp = 'a file, folder or URL, or - for standard input; NAME=PATH renames a file (repeatable)';
const strictHelp = 'refuse YAML that could be read in more than one way';

export function define(command: Command): void {
  command
    .optionsGroup('Input:')
    .option('-f, --file <path>', fileHelp, repeated)
    .option(
      '--file-mark <path:key=value>',
      "set a file's path, type, exclude, for-output or exclusive-for-output",
      repeated,
    )
    .option('--ignore-unknown-comments', "allow plain '#' comments in templates")
    .option('--implicit-map-key-overrides', 'let a later key in a map replace an earlier one')
    .option('-s, --strict', strictHelp)
    .option('--allow-symlink-destination <paths>', 'follow symbolic links that lead here', commaList)
    .option('--dangerous-allow-all-symlink-destinations', 'follow every symbolic link')
    .option('--bulk-in <json>', 'take the files as {"files":[{"name":…,"data":…}]}')
    .optionsGroup('Data values (repeatable, applied in this order; @library: before an argument addresses a library):')
    .option('--data-values-file <path>', 'values from plain YAML', repeated)
    .option('--data-values-env <prefix>', 'strings from variables such as PREFIX_key__subkey', repeated)
    .option('--data-values-env-yaml <prefix>', 'the same, parsed as YAML', repeated)
    .option('-v, --data-value <key=value>', 'one string, as in key.subkey=text', repeated)
    .option('--data-value-yaml <key=value>', 'one value, parsed as YAML', repeated)
    .option('--data-value-file <key=path>', "one string, from a file's content", repeated)
    .optionsGroup('Output:')
    .option('-o, --output <type>', 'yaml (default), json or pos; openapi-v3 for a schema', commaList)
    .option('--output-files <folder>', 'write each file into a folder, text files too')
    .option('--dangerous-emptied-output-directory <folder>', 'the same, after deleting the folder')
    .option('--files-inspect', 'list the files instead of rendering')
    .option('--data-values-inspect', 'print the final data values instead of rendering')
    .option('--data-values-schema-inspect', 'print the schema instead of rendering; needs -o openapi-v3')
    .option('--dangerous-data-values-disable-validation', "skip the schema's validation rules")
    .option('--bulk-out', 'print the files, or the error, in the form of --bulk-in')
    .action(() => template(command.optsWithGlobals<Flags>()));

  const fmt = command
    .command('fmt')
    .description('print YAML templates in one layout, with their comments')
    .option('-f, --file <path>', fileHelp, repeated)
    .option('-s, --strict', strictHelp)
    .action(() => format(fmt.optsWithGlobals<Flags>()));
}

async function template(flags: Flags): Promise<void> {
  const reader = new TemplateFileReader(flags);
  if (!flags.file && !flags.bulkIn) printNotice('notice', 'no templates were given; name them with -f');
  const request: YttRequest = {
    ...chooseOutput(flags),
    files: flags.bulkIn ? bulkFiles(flags.bulkIn) : await reader.readAll(flags.file ?? []),
    dataValues: flags.filesInspect ? [] : await readDataValuesFlags(flags, reader),
    fileMarks: flags.fileMark,
    ignoreUnknownComments: flags.ignoreUnknownComments,
    implicitMapKeyOverrides: flags.implicitMapKeyOverrides,
    strict: flags.strict,
    skipValidation: flags.dangerousDataValuesDisableValidation,
    print: (line) => process.stderr.write(`${printable(line)}\n`),
  };
  if (!flags.fileMark) warnOfCapitalExtensions(request.files);
  if (flags.bulkOut) write(bulkOutput(request));
  else await deliver(await renderAtAnyDepth(request), flags);
}

/** As in ytt, `APP.YML` is data, and so is left out of the output. */
function warnOfCapitalExtensions(files: readonly YttFile[]): void {
  for (const { path } of files) {
    if (typeByName(path) !== typeByName(path.toLowerCase()))
      printNotice('warning', `${path} is not rendered, as its extension is not in lower case`);
  }
}

const formats = ['yaml', 'json', 'pos'] as const;

function chooseOutput(flags: Flags): Pick<YttRequest, 'format' | 'inspect'> {
  const types = flags.output?.filter(Boolean) ?? [];
  const chosen = types
    .filter((type) => type !== 'openapi-v3')
    .map((type) => {
      const known = formats.find((format) => format === type);
      if (known) return known;
      throw new StrakeError(`there is no output type '${type}'`, {
        code: 'usage',
        waysOn: ['use yaml, json, pos or openapi-v3'],
      });
    });
  const format = flags.json ? 'json-lines' : chosen[0];
  if (flags.filesInspect) return { format, inspect: 'files' };
  if (types.includes('openapi-v3') !== Boolean(flags.dataValuesSchemaInspect)) {
    throw new StrakeError('--data-values-schema-inspect and -o openapi-v3 go together', {
      code: 'usage',
      waysOn: ['give both'],
    });
  }
  if (flags.dataValuesSchemaInspect) return { format, inspect: 'schema' };
  return { format, inspect: flags.dataValuesInspect ? 'values' : undefined };
}

async function deliver({ stream, files }: YttResult, flags: Flags): Promise<void> {
  const folder = flags.dangerousEmptiedOutputDirectory || flags.outputFiles;
  if (flags.dangerousEmptiedOutputDirectory) await emptyFolder(flags.dangerousEmptiedOutputDirectory, files);
  if (folder) {
    await writeOutputFiles(folder, files, (path) =>
      flags.json ? printJson({ type: 'file', path }) : print(`creating: ${printable(path)}`),
    );
    return;
  }
  write(stream);
  const unprinted = files.filter(({ type }) => type === 'text').map(({ path }) => path);
  if (unprinted.length > 0)
    printNotice('warning', `text files are written only with --output-files: ${unprinted.join(', ')}`);
}

function bulkFiles(json: string): YttFile[] {
  try {
    const files = objectsAt(JSON.parse(json), 'files');
    return files.map((file) => ({ path: stringAt(file, 'name') ?? '', content: stringAt(file, 'data') ?? '' }));
  } catch (cause) {
    throw new StrakeError('--bulk-in takes JSON', { code: 'usage', cause });
  }
}

function bulkOutput(request: YttRequest): string {
  try {
    const files = renderYtt(request).files.map(
      ({ path, content }) => `{"name":${quoteJson(path)},"data":${quoteJson(content)}}`,
    );
    return files.length > 0 ? `{"files":[${files.join()}]}` : '{}';
  } catch (error) {
    const place = error instanceof StrakeError && error.at ? `${formatPosition(error.at)}: ` : '';
    return `{"errors":${quoteJson(place + messageOf(error))}}`;
  }
}

async function format(flags: Flags): Promise<void> {
  for (const file of await new TemplateFileReader(flags).readAll(flags.file ?? [])) {
    if (typeByName(file.path) !== 'yaml') continue;
    const { path, content: given } = file;
    const content = formatTemplate(typeof given === 'string' ? given : decodeText(given, path), path, flags.strict);
    if (flags.json) printJson({ path, content });
    else write(content);
  }
}
