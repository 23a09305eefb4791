import { StrakeError } from '../base/index.ts';

/** Asks on standard error, so that the question is seen when the output is piped. Anything but yes is no. */
export async function confirm(question: string, signal: AbortSignal): Promise<boolean> {
  const { createInterface } = await import('node:readline');
  const unanswered = () =>
    new StrakeError('there is nobody to ask for confirmation, so nothing was changed', {
      code: 'needs-consent',
      waysOn: ['add --yes'],
    });
  // Standard input has been used up, as by `-f -`, so no answer can come.
  if (process.stdin.readableEnded) throw unanswered();
  process.stderr.write(`${question} [y/N] `);
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  try {
    for await (const line of lines) return /^y(es)?$/i.test(line.trim());
  } finally {
    lines.close();
  }
  process.stderr.write('\n');
  signal.throwIfAborted();
  throw unanswered();
}

/** Goes on only with `--yes`, or the answer yes. */
export async function requireConsent(
  { flags, signal }: { flags: { yes?: boolean }; signal: AbortSignal },
  question: string,
): Promise<void> {
  if (flags.yes || (await confirm(question, signal))) return;
  throw new StrakeError('stopped; nothing was changed', { code: 'canceled' });
}
