// Random input, read by us and by the program whose reading we follow.
import { isDeepStrictEqual } from 'node:util';
import { expect, test } from 'vitest';
import { parseDocument } from 'yaml';
import { findProgram, mapConcurrently, parseDuration, StrakeError } from '../../src/base/index.ts';
import { parseYaml } from '../../src/manifest/index.ts';
import { assignmentFlags } from '../../src/render/chart/assignments.ts';
import { parseHelmRange, parseLooseVersion } from '../../src/sources/index.ts';
import { diceFrom } from '../support/dice.ts';
import { folderOf } from '../support/files.ts';
import { runProgram } from '../support/programs.ts';
import { render } from '../ytt/support.ts';
import { mutated, scale, seed, timeout } from './fuzz.ts';
import { assignment, duration, starlark, versions, yaml, yttTemplate } from './grammars.ts';

const refused = 'refused';
const needsYtt = ({ skip }) => skip(!findProgram('ytt'), 'ytt is not on PATH');

function samples(count: number, make) {
  return Array.from({ length: count * scale }, (_, number) => make(diceFrom(seed, 'peers', number)));
}

function orRefused(read: () => unknown) {
  try {
    return read();
  } catch (error) {
    if (error instanceof StrakeError) return refused;
    throw error;
  }
}

/** Each row is `{ input, ours, theirs }`. */
function expectAgreement(rows): void {
  const differing = rows.filter(({ ours, theirs }) => !isDeepStrictEqual(ours, theirs));
  const shortest = differing.map((row) => JSON.stringify(row)).sort((a, b) => a.length - b.length);
  if (differing.length > 0)
    expect.fail(`${differing.length} of ${rows.length} differ:\n${shortest.slice(0, 15).join('\n')}`);
  expect(rows.filter(({ theirs }) => theirs !== refused).length).toBeGreaterThan(0);
}

test('what kubectl reads, we read the same', { timeout }, async () => {
  // The manual lists what differs: the line breaks of YAML 1.1, long integers, and the marks of files joined with cat.
  const inputs = samples(400, (dice) => mutated(yaml(dice), dice)).filter(
    (text) => !/[\x85\u2028\ufeff]|\d{16}/.test(text),
  );
  const resource = (text, index) => `apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: n${index}}\n${text}`;
  const folder = folderOf(Object.fromEntries(inputs.map((text, index) => [`${index}.yml`, resource(text, index)])));
  const { stdout, stderr } = await runProgram('kubectl', ['label', '--local', '-f', folder, 'read=yes', '-o', 'json']);

  const rows = stdout.split(/^(?=\{)/m).flatMap((json) => {
    const { metadata, ...theirs } = JSON.parse(json);
    const index = Number(metadata.name.slice(1));
    if (stderr.includes(`/${index}.yml`)) return [];
    const input = inputs[index];
    const ours = orRefused(() =>
      JSON.parse(JSON.stringify({ ...parseYaml(resource(input, index), 'in.yml')[0], metadata: undefined })),
    );
    return ours === refused && hasReplacedBadKey(input) ? [] : { input, ours, theirs };
  });
  expectAgreement(rows);
});

/** kubectl refuses a null key too, but not in a map that a merge or a repeated key replaces. */
function hasReplacedBadKey(text: string): boolean {
  try {
    parseYaml(text, 'in.yml');
    return false;
  } catch (error) {
    const repeatsKey = parseDocument(text).errors.some(({ code }) => code === 'DUPLICATE_KEY');
    return (repeatsKey || text.includes('<<')) && error.message.startsWith('a key must be');
  }
}

async function yttOf(files) {
  const { code, stdout } = await runProgram('ytt', ['-f', folderOf(files)]);
  return code === 0 ? stdout : refused;
}

/** One run of ytt serves many cases, since a template can catch their failures. `codeOf` can read a case as a file. */
async function compareInYtt(inputs: string[], codeOf: (input: string, file: string) => string) {
  const loads = ['assert', 'data', 'yaml'].map((name) => `#@ load("@ytt:${name}", "${name}")\n`).join('');
  const helper = `#@ def outcome(f):\n#@ value, error = assert.try_to(f)\n#@ return "${refused}" if error else value\n#@ end\n`;
  const valuesIn = (stream) => stream.split(/^---\n/m).map((text) => text.slice('value: '.length, -1));
  const rows = [];
  // More at once would pass a template's limit of steps.
  for (let first = 0; first < inputs.length; first += 500) {
    const batch = inputs.slice(first, first + 500);
    const cases = batch.map((input, index) => `---\nvalue: #@ outcome(lambda: ${codeOf(input, `${index}.data`)})\n`);
    const files = batch.flatMap((input, index) =>
      cases[index].includes('data.read') ? [[`${index}.data`, input]] : [],
    );
    const all = { ...Object.fromEntries(files), 'cases.yml': loads + helper + cases.join('') };
    const [ours, theirs] = [valuesIn(render(all)), valuesIn(await yttOf(all))];
    expect(theirs).toHaveLength(batch.length);
    rows.push(...batch.map((input, index) => ({ input, ours: ours[index], theirs: theirs[index] })));
  }
  // ytt refuses some files with a byte-order mark or a line break of YAML 1.1 in them, which we read.
  expectAgreement(rows.filter(({ input, theirs }) => theirs !== refused || !/[\x85\u2028\ufeff]/.test(input)));
}

test('Starlark expressions give what they give in ytt', { timeout }, async (context) => {
  needsYtt(context);
  await compareInYtt(
    samples(500, (dice) => starlark(dice, 'expression')),
    (expression) => `repr(${expression})`,
  );
});

test('YAML is read and written as by ytt', { timeout }, async (context) => {
  needsYtt(context);
  // The manual lists what differs: the marks of files joined with cat.
  const inputs = samples(300, (dice) => mutated(yaml(dice), dice)).filter((text) => !/^\ufeff$|\n\ufeff/.test(text));
  await compareInYtt(inputs, (_, file) => `yaml.encode(yaml.decode(data.read("${file}")))`);
});

test('templates and overlays give what they give in ytt', { timeout }, async (context) => {
  needsYtt(context);
  const rows = await mapConcurrently(samples(25, yttTemplate), 2, async (input) => ({
    input,
    ours: orRefused(() => render(input)),
    theirs: await yttOf({ 'template.yml': input }),
  }));
  expectAgreement(rows);
});

/** What an expression of Helm's template language gives. */
async function helmOf(expression: string, values: object, flags: string[] = []) {
  const chart = { apiVersion: 'v2', name: 'sample', version: '1.0.0' };
  const folder = folderOf({ 'Chart.yaml': chart, 'values.yaml': values, 'templates/a.yaml': `result: ${expression}` });
  const { code, stdout } = await runProgram('helm', ['template', folder, ...flags]);
  return code === 0 ? parseYaml(stdout, 'output')[0].result : refused;
}

test('a range admits the versions that it does for Helm', { timeout }, async () => {
  // Helm's library takes a lone `*` after an operator, as in `1 - *`, for 0.0.x. To us it is every version.
  const ranges = samples(100, versions).filter((range) => !/([=<>^~]|- )\*/.test(range));
  const candidates = [
    '0.0.0',
    '0.0.1',
    '0.1.0',
    '0.2.2',
    '1.0.0',
    '1.0.0-rc.1',
    '1.1.1',
    '1.2.0+a',
    '2.0.0',
    '2.1.0-0',
    '3.0.0',
  ];
  const expression =
    '[{{ range $r := .Values.ranges }}[{{ range $.Values.candidates }}{{ if semverCompare $r . }}"{{ . }}",{{ end }}{{ end }}],{{ end }}]';
  const theirs = await helmOf(expression, { ranges, candidates });

  const admitted = (range) => candidates.filter((version) => parseHelmRange(range)(parseLooseVersion(version)));
  expectAgreement(ranges.map((input, index) => ({ input, ours: admitted(input), theirs: theirs[index] })));
});

test('a duration is as long as it is for Go', { timeout }, async () => {
  const inputs = samples(200, (dice) => mutated(duration(dice), dice)).filter((text) => /^[^-+]/.test(text));
  const expression = '[{{ range .Values.inputs }}{{ toDate "2006Z07" "1970Z" | dateModify . | unixEpoch }},{{ end }}]';
  const theirs = await helmOf(expression, { inputs });

  const seconds = (text) => Math.floor((parseDuration(text) ?? 0) / 1000);
  expectAgreement(inputs.map((input, index) => ({ input, ours: seconds(input), theirs: theirs[index] })));
});

test('a secret --set reaches a chart as it stands, or is refused', { timeout }, async () => {
  const inputs = samples(6, (dice) => mutated(assignment(dice), dice)).filter((text) => text.isWellFormed());
  const handOver = (_, text) => `${folderOf({ text })}/text`;
  const printed = (flags) =>
    flags === refused ? refused : helmOf('{{ .Values.a | toString | b64enc | quote }}', {}, flags);

  const rows = await mapConcurrently(inputs, 2, async (input) => ({
    input,
    ours: await printed(orRefused(() => assignmentFlags([{ text: `a=${input}`, secret: true }], handOver))),
    theirs: Buffer.from(input.replaceAll('\\,', ',')).toString('base64'),
  }));
  expectAgreement(rows.filter(({ ours }) => ours !== refused));
});
