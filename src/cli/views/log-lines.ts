import { stripVTControlCharacters } from 'node:util';
import { counted, printable } from '../../base/index.ts';
import type { LogEvent } from '../../deploy/index.ts';
import { colors, mask, print, printJson, printNotice } from '../output.ts';

/** Prints each pod's lines under a prefix in a colour of its own. */
export function logPrinter(
  { json, containerTag = true }: { json?: boolean; containerTag?: boolean },
  homeNamespace: string,
): (event: LogEvent) => void {
  if (json) return (event) => printJson('text' in event ? { ...event, text: mask.text(event.text) } : event);
  const palette = [colors.cyan, colors.green, colors.yellow, colors.bold];
  const paints = new Map<string, (text: string) => string>();
  return (event) => {
    const pod = event.namespace === homeNamespace ? event.pod : `${event.namespace}/${event.pod}`;
    const source = `${pod} > ${event.container}`;
    if (event.type === 'restarted')
      return printNotice('notice', `${source} restarted (${counted(event.restarts, 'time')} so far)`);
    if (event.type === 'unreadable') return printNotice('warning', `${source}: ${event.cause}`);
    const paint = paints.get(pod) ?? palette[paints.size % palette.length] ?? colors.cyan;
    paints.set(pod, paint);
    print(
      `${paint(`${containerTag ? source : pod} |`)} ${printable(stripVTControlCharacters(event.text).replace(/\r$/, ''))}`,
    );
  };
}
