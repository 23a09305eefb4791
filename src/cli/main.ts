#!/usr/bin/env node
import { flushGathered, watchOutput } from './output.ts';
import { run } from './program.ts';
import { reportError } from './report-error.ts';

// A deploy is not stopped halfway for the sake of its output. It fails once it has ended.
const outputFailure = watchOutput();
process.once('exit', () => {
  flushGathered();
  if (!outputFailure()) return;
  reportError(outputFailure(), {});
  process.exitCode = 1;
});

void run(process.argv.slice(2));
