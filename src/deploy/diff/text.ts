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

function indented(lines: Line[], margin: string): Line[] {
  return lines.map(([sign, text]) => [sign, text && margin + text]);
}

function headingOf(step: Step): Line[] {
  if (typeof step === 'string') return [[' ', `${inlineYaml(step)}:`]];
  return typeof step === 'number' ? [['~', `- # item ${step + 1}`]] : yamlLines(' ', step, step);
}

function bodyOf(change: FieldChange, step: Step | undefined): Line[] {
  switch (change.type) {
    case 'added':
      return yamlLines('+', step, change.value);
    case 'removed':
      return yamlLines('-', step, change.value);
    case 'changed':
      return [...yamlLines('-', step, change.before), ...yamlLines('+', step, change.after)];
    case 'masked':
      return [...yamlLines('-', step, maskedText), ...yamlLines('+', step, maskedText.replace(')', ', changed)'))];
    case 'edited':
      return [[' ', typeof step === 'string' ? `${inlineYaml(step)}: |` : '- |'], ...change.hunks.flatMap(hunkLines)];
    case 'reordered':
      return [
        ['-', `# order: ${orderOf(change.before)}`],
        ['+', `# order: ${orderOf(change.after)}`],
      ];
  }
}

function yamlLines(sign: Line[0], step: Step | undefined, value: Json): Line[] {
  const placed = step === undefined ? value : typeof step === 'string' ? { [step]: value } : [value];
  const lines = toYaml(placed).split('\n').slice(0, -1);
  return lines.map((text) => [sign, text]);
}

function hunkLines({ line, lines }: Hunk): Line[] {
  const signOf = ([first]: string) => (first === '+' || first === '-' ? first : ' ');
  const body = lines.map((text): Line => [signOf(text), `  ${text.slice(1)}`]);
  return line > 1 ? [['~', `  … line ${line}`], ...body] : body;
}

function orderOf(keys: readonly ItemKey[]): string {
  return keys.map((key) => Object.values(key).map(inlineYaml).join('/')).join(', ');
}
