import { pino } from 'pino';
import type { Mask } from '../../mask/index.ts';

export const logLevels = ['debug', 'info', 'warn', 'error'] as const;
export type LogLevel = (typeof logLevels)[number];

/** Give it messages, never error objects: a cause can quote a Secret. */
export interface Log extends Record<LogLevel, Write> {
  child(fields: Record<string, string>): Log;
}

/** Takes a text, or fields and a fixed message. The fixed message is not masked. */
type Write = (said: string | object, message?: string) => void;

/** Passes each line through the mask that is current when it is written. */
export function maskedLog(log: Log, mask: () => Mask): Log {
  const at =
    (level: LogLevel): Write =>
    (said, message) =>
      typeof said === 'string' ? log[level](mask().text(said)) : log[level](mask().fields(said), message);
  const child: Log['child'] = (fields) => maskedLog(log.child(fields), mask);
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error'), child };
}

/** One JSON object a line, on standard output. */
export function createLog(level: LogLevel): Log {
  return pino({
    level,
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label) => ({ level: label }) },
  });
}
