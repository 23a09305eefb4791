// A Config's matchers and paths are applied to every object, on the thread that plans. These checks bound that work.
import { isObject } from '../../base/index.ts';
import type { Field } from './field.ts';
import type { RegexEvaluator } from './regex.ts';

/** Maps, lists and scalars, in all of an app's Config documents. */
const mostValues = 5000;

export async function checkCost(roots: readonly Field[], evaluator: RegexEvaluator): Promise<void> {
  let count = 0;
  for (const field of descendants(roots)) {
    if (++count > mostValues) {
      throw field.error(
        `takes the app's kapp Config past ${mostValues} values`,
        'use fewer rules, with wider matchers',
      );
    }
    if (isRegex(field)) await checkRegex(field, evaluator);
  }
}

function* descendants(fields: readonly Field[]): Generator<Field> {
  for (const field of fields) {
    yield field;
    if (Array.isArray(field.value)) yield* descendants(field.items());
    if (isObject(field.value)) yield* descendants(field.keys().map((key) => field.at(key)));
  }
}

function isRegex({ path }: Field): boolean {
  return path.at(-1) === 'regex' && typeof path.at(-2) === 'number';
}

/** As in kapp, only rebase rules take one. They alone can wait for a worker to evaluate it. */
async function checkRegex(field: Field, { matchRegex }: RegexEvaluator): Promise<void> {
  const [section, , part] = field.path;
  if (section !== 'rebaseRules' || part === 'resourceMatchers') {
    throw field.error('can be used only in the paths of a rebase rule', 'name each key');
  }
  if (!(await matchRegex(field.text(), []))) throw field.error('is not a valid regular expression');
}
