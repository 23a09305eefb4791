import type { Json } from '../../base/index.ts';
import { inlineYaml, toYaml } from '../../manifest/index.ts';
import { maskedText } from '../../mask/index.ts';
import type { FieldChange, FieldPath, Hunk, ItemKey } from './field-change.ts';

/** `~` is a remark of ours: it has the margin of an unchanged line. */
type Line = [sign: '+' | '-' | ' ' | '~', text: string];

type Step = FieldPath[number];

/** Changes as the object's own YAML, cut down to the fields that lead to them. */
export function* diffLines(changes: readonly FieldChange[]): Generator<Line> {
  let open: string[] = [];
  for (const change of changes) {
    const { path } = change;
    const parents = change.type === 'reordered' ? path : path.slice(0, -1);
    const ids = parents.map((step) => JSON.stringify(step));
    const firstNew = ids.findIndex((id, depth) => id !== open[depth]);
    for (let depth = firstNew; depth >= 0 && depth < parents.length; depth++) {
      yield* indented(headingOf(parents[depth] ?? ''), marginAt(path, depth));
    }
    open = ids;
    yield* indented(bodyOf(change, path.at(-1)), marginAt(path, path.length - 1));
  }
}

/** As kubectl writes YAML, the dashes of a list stand right under its key. */
function marginAt(path: FieldPath, depth: number): string {
  const nests = (step: Step, index: number) => typeof step !== 'string' || typeof path[index + 1] === 'string';
  return '  '.repeat(path.slice(0, Math.max(0, depth)).filter(nests).length);
}

function* indented(lines: Iterable<Line>, margin: string): Generator<Line> {
  for (const [sign, text] of lines) yield [sign, text && margin + text];
}

function headingOf(step: Step): Iterable<Line> {
  if (typeof step === 'string') return [[' ', `${inlineYaml(step)}:`]];
  return typeof step === 'number' ? [['~', `- # item ${step + 1}`]] : yamlLines(' ', step, step);
}

/** Lines are made as they are asked for: a value can have a hundred thousand. */
function* bodyOf(change: FieldChange, step: Step | undefined): Generator<Line> {
  switch (change.type) {
    case 'added':
      return yield* yamlLines('+', step, change.value);
    case 'removed':
      return yield* yamlLines('-', step, change.value);
    case 'changed':
      yield* yamlLines('-', step, change.before);
      return yield* yamlLines('+', step, change.after);
    case 'masked':
      yield* yamlLines('-', step, maskedText);
      return yield* yamlLines('+', step, maskedText.replace(')', ', changed)'));
    case 'edited':
      yield [' ', typeof step === 'string' ? `${inlineYaml(step)}: |` : '- |'];
      for (const hunk of change.hunks) yield* hunkLines(hunk);
      return;
    case 'reordered':
      yield ['-', `# order: ${orderOf(change.before)}`];
      yield ['+', `# order: ${orderOf(change.after)}`];
  }
}

function* yamlLines(sign: Line[0], step: Step | undefined, value: Json): Generator<Line> {
  const yaml = toYaml(step === undefined ? value : typeof step === 'string' ? { [step]: value } : [value]);
  for (let start = 0; start < yaml.length; ) {
    const end = yaml.indexOf('\n', start);
    yield [sign, yaml.slice(start, end)];
    start = end + 1;
  }
}

function* hunkLines({ line, lines }: Hunk): Generator<Line> {
  if (line > 1) yield ['~', `  … line ${line}`];
  for (const text of lines) {
    const first = text.charAt(0);
    yield [first === '+' || first === '-' ? first : ' ', `  ${text.slice(1)}`];
  }
}

function orderOf(keys: readonly ItemKey[]): string {
  return keys.map((key) => Object.values(key).map(inlineYaml).join('/')).join(', ');
}
