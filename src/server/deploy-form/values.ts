// The values of a request, on their way from the browser's text to the file that is stored.
import { counted, formatPath, StrakeError } from '../../base/index.ts';
import type { RequestScope } from '../catalog/index.ts';
import { onValues, type StoredValues, type ValuesModel } from '../values/index.ts';

/** Checks the values, puts the hidden ones back, and leaves out those that only repeat a default. */
export async function valuesToStore(
  scope: RequestScope,
  model: ValuesModel,
  text: string,
  stored: StoredValues | undefined,
): Promise<string> {
  const problems = await onValues('problems', [model, text, stored], scope);
  // Helm judges a chart's values itself, knowing those of its sub-charts too.
  const decisive = problems.filter(({ line, doubt }) => line !== undefined || (model.kind === 'carvel' && !doubt));
  if (decisive.length === 0) return onValues('store', [model, text, stored], scope);
  throw new StrakeError(`the values have ${counted(decisive.length, 'problem')}`, {
    code: 'invalid',
    details: decisive.map(({ path, message, line }) =>
      line ? `line ${line}: ${message}` : `${formatPath(path) || 'the values'} ${message}`,
    ),
  });
}

/** A value that an upgrade takes out is still on the minus side of its diff. */
export function maskStored({ sources: { mask } }: RequestScope, stored: StoredValues | undefined): void {
  if (stored?.secret) mask.addFile(stored.text);
  for (const { secret, bytes } of stored?.inherited ?? []) if (secret) mask.addFile(bytes);
}
