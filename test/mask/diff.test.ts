import { expect, test } from 'vitest';
import { diffLines, diffObjects, maskChanges } from '../../src/deploy/diff/index.ts';
import { Mask } from '../../src/mask/index.ts';
import { configMap } from '../deploy/support.ts';

test.for([
  ['a secret that changes', 'hunter1', 'hunter2', '- a: (masked)\n+ a: (masked, changed)'],
  ['an unknown value that a secret replaces', 'forgotten', 'hunter2', '- a: (masked)\n+ a: (masked, changed)'],
  ['what changes beside a secret', 'hunter2@one', 'hunter2@two', '- a: (masked)@one\n+ a: (masked)@two'],
  ['a number', undefined, 12345678, '+ a: (masked)'],
  ['a key', undefined, { hunter2: 'x' }, '+ a:\n+ (masked): x'],
  ['a line', 'n=1\npw=forgotten\n', 'n=2\npw=hunter2\n', 'a: |\n- n=1\n- pw=(masked)\n+ n=2\n+ pw=(masked)'],
  ['no ordinary value', 'info', 'debug', '- a: info\n+ a: debug'],
])('a diff masks %s', ([, before, after, shown]) => {
  const mask = new Mask();
  mask.add(['hunter1', 'hunter2', 12345678, 'debug']);

  const changes = maskChanges(diffObjects(configMap('a', { a: before }), configMap('a', { a: after }), []), mask);

  const lines = Array.from(diffLines(changes), ([sign, text]) => `${sign} ${text.trim()}`.trim());
  expect(lines.slice(1).join('\n')).toBe(shown);
});
