import { printable } from '../../base/index.ts';
import { diffLines, type FieldChange } from '../../deploy/index.ts';
import type { Colors } from '../output.ts';

/** Every line starts with `+`, `-` or a space. */
export function formatFieldChanges(changes: readonly FieldChange[], colors: Colors): string[] {
  const paint = { '+': colors.green, '-': colors.red, ' ': (text: string) => text, '~': colors.dim };
  return [...diffLines(changes)].map(([sign, text]) => paint[sign](`${sign === '~' ? ' ' : sign} ${printable(text)}`));
}
