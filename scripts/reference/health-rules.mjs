import { operatorRules } from '../../src/health/custom/operators/index.ts';
import { code, generatedNote, page, table } from './markdown.mjs';

const valueText = (value) => ({ '': 'absent', '*': 'set' })[value] ?? code(value);

const testsOf = (tests = {}) =>
  Object.entries(tests).map(([key, values]) => `${code(key)} is ${[values].flat().map(valueText).join(' or ')}`);

function kindsOf({ kinds, when }) {
  const names = kinds?.map(code).join(', ') ?? 'any other';
  return when ? `${names}, where ${testsOf(when).join(' and ')}` : names;
}

function readyWhen({ ready, counts = {}, also }) {
  const needs = [
    ...testsOf(ready),
    ...Object.entries(counts).map(([field, goal]) => `${code(field)} has reached ${code(goal)}`),
    ...(also ? ['a further check in the code holds'] : []),
  ];
  return needs.join('; ') || (ready ? 'it exists' : 'it has no status, or the conventions say so');
}

const rowOf = (rule) => [
  kindsOf(rule),
  readyWhen(rule),
  [...testsOf(rule.faulty), ...testsOf(rule.busy)].join('; '),
  testsOf(rule.failed).join('; '),
  testsOf(rule.idle).join('; '),
];

export function healthRulesPage() {
  const groups = [...new Set(operatorRules.map(({ group }) => group))].sort();
  return page(
    "# Health rules for operators' kinds",
    `${generatedNote} [Health](health.md) explains the verdicts, and the conventions for kinds that are not listed here.`,
    'Within a group, the first rule that fits an object applies. All that is listed under "ready when" must hold; in the other columns, any one entry decides. A name such as `Ready` is a condition, whose value is its status or `Status/Reason`. A name such as `status.phase` is a field. In a group or a kind, `*` stands for any text.',
    groups.map((group) => [
      `## ${code(group)}`,
      table(
        ['kinds', 'ready when', 'waiting while', 'failed when', 'idle when'],
        operatorRules.filter((rule) => rule.group === group).map(rowOf),
      ),
    ]),
  );
}
