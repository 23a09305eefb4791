import { expect, test } from 'vitest';
import { runProgram } from '../support/programs.ts';

test('the example workflow passes actionlint', async () => {
  const { code, stdout, stderr } = await runProgram('actionlint', ['examples/workflows/deploy.yml']);

  expect({ code, stdout, stderr }).toEqual({ code: 0, stdout: '', stderr: '' });
});
