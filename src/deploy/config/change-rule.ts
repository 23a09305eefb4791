import type { Field } from './field.ts';

export type Operation = 'upsert' | 'delete';

/** `upsert after upserting GROUP` and its kin. */
export interface ChangeRule {
  operation: Operation;
  timing: 'before' | 'after';
  target: Operation;
  group: string;
  /** Dropped where it would form a cycle. */
  optional: boolean;
}

export function parseChangeRule(field: Field, optional = false): ChangeRule {
  const [, operation, timing, target, group] =
    /^(upsert|delete) +(before|after) +(upserting|deleting) +(\S+)$/.exec(field.text().trim()) ?? [];
  if (!group) {
    throw field.error('is not a change rule', 'write "(upsert|delete) (before|after) (upserting|deleting) GROUP"');
  }
  return {
    operation: operation === 'upsert' ? 'upsert' : 'delete',
    timing: timing === 'before' ? 'before' : 'after',
    target: target === 'upserting' ? 'upsert' : 'delete',
    group: checkedGroup(field, group),
    optional,
  };
}

export function parseChangeGroup(field: Field): string {
  return checkedGroup(field, field.text());
}

const placeholders = ['{api-group}', '{kind}', '{name}', '{namespace}', '{crd-group}', '{crd-kind}'];

function checkedGroup(field: Field, group: string): string {
  const unknown = group.match(/\{[^{}]*\}/g)?.find((placeholder) => !placeholders.includes(placeholder));
  if (unknown) throw field.error(`has the unknown placeholder ${unknown}`, `use ${placeholders.join(', ')}`);
  if (!/^\S+$/.test(group)) throw field.error('must name a group, without spaces');
  return group;
}
