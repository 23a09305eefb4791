import { printable } from '../../base/index.ts';
import { colors } from '../output.ts';

interface Problem {
  message: string;
  details?: readonly string[];
  waysOn?: readonly string[];
}

/** A message, its details and its ways on, as an error shows them. */
export function linesOf({ message, details = [], waysOn = [] }: Problem): string[] {
  return [
    printable(message),
    ...details.map((line) => `  ${printable(line)}`),
    ...waysOn.map((way) => `  ${colors.dim('→')} ${printable(way)}`),
  ];
}
