import { counted, printable } from '../../base/index.ts';
import type { Assessment } from '../../setup/index.ts';
import { colors } from '../output.ts';
import { linesOf } from './trouble.ts';

export function formatAssessment({ subject, unchanged, changes = [], diff, findings }: Assessment): string {
  const isBlocked = findings.some(({ blocks }) => blocks);
  const verdict = isBlocked
    ? colors.red('blocked')
    : findings.length + changes.length > 0
      ? colors.yellow('look   ')
      : colors.green('ok     ');
  const counts =
    unchanged === undefined
      ? ''
      : `: ${counted(unchanged, 'object')} unchanged${changes.length > 0 ? `, ${changes.length} to change` : ''}`;
  const lines = [...findings.flatMap(linesOf), ...(diff ? printable(diff).split('\n').map(paint) : [])];
  return [
    `${verdict} ${colors.bold(printable(subject))}${counts}`,
    ...lines.map((line) => line && `        ${line}`),
  ].join('\n');
}

function paint(line: string): string {
  return line.startsWith('+') ? colors.green(line) : line.startsWith('-') ? colors.red(line) : line;
}
