// What `test` and `deploy --test` share.
import { counted, formatDuration, printable } from '../base/index.ts';
import { describeApp } from '../deploy/index.ts';
import { type TestOptions, type TestResult, testRelease } from '../helm/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { colors, mask, print, printJson } from './output.ts';
import { progressView } from './views/progress.ts';

export async function runTests(
  client: KubeClient,
  options: Pick<TestOptions, 'app' | 'release' | 'signal' | 'filter'>,
  flags: { json?: boolean; debug?: boolean; logs?: boolean; waitTimeout?: number },
): Promise<void> {
  const view = progressView(flags);
  const results = await testRelease(client, {
    ...options,
    mask,
    policy: { waitTimeoutMs: flags.waitTimeout },
    allLogs: flags.logs,
    onEvent: view.onEvent,
    onResult: (result) => (flags.json ? printJson({ type: 'test', ...result }) : printResult(result)),
  }).finally(view.close);
  const { app } = options;
  if (flags.json) printJson({ type: 'tested', app, passed: results.length });
  else if (results.length === 0) print(`There is no test to run for ${describeApp(app)}.`);
  else print(`${colors.green('Passed')} ${counted(results.length, 'test')} of ${describeApp(app)}.`);
}

function printResult({ name, kind, passed, durationMs, logs }: TestResult): void {
  const verdict = passed ? colors.green('passed') : colors.red('failed');
  print(`${verdict} ${printable(`${kind} ${name}`)} ${colors.dim(`(${formatDuration(durationMs)})`)}`);
  for (const { pod, container, lines } of logs)
    for (const line of lines) print(`  ${colors.dim(printable(`${pod}/${container} |`))} ${printable(line)}`);
}
