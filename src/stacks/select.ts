import { StrakeError } from '../base/index.ts';
import { suggest } from './file/shape.ts';
import type { Stack, Target } from './file/stack.ts';

/** The part of a stack that a command acts on. */
export interface Selection {
  targets?: readonly string[];
  apps?: readonly string[];
  /** Picks the targets that name it, or is the context of a stack that names no target. */
  context?: string;
}

export function selectTargets({ targets, file }: Stack, { targets: names, context }: Selection): Target[] {
  if (context === '')
    throw new StrakeError('--context is empty, and the current context is not used by accident', { code: 'usage' });
  const known = targets.map(({ name }) => name);
  const unknown = names?.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new StrakeError(`${file} has no target ${unknown}`, { code: 'usage', waysOn: suggest(unknown, known) });
  const selected = targets
    .filter(({ name }) => names?.includes(name) ?? true)
    .map((target) => ({ ...target, context: target.context ?? context }))
    .filter((target) => context === undefined || target.context === context);
  if (selected.length > 0) return selected;
  throw new StrakeError(`no ${names ? 'selected ' : ''}target of ${file} has the context ${context}`, {
    code: 'usage',
    waysOn: ['each target names its own context; choose among them with --target'],
  });
}

export function isSelected(app: { name: string }, { apps }: Selection): boolean {
  return apps?.includes(app.name) ?? true;
}

/** `known` are the names that `-a` may give. */
export function checkSelectedApps({ apps = [] }: Selection, known: readonly { name: string }[]): void {
  const names = new Set(known.map(({ name }) => name));
  const unknown = apps.find((name) => !names.has(name));
  if (unknown === undefined) return;
  throw new StrakeError(`the stack has no app ${unknown} on the selected targets`, {
    code: 'usage',
    waysOn: suggest(unknown, names),
  });
}
