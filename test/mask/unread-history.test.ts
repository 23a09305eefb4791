import { expect } from 'vitest';
import { appIn, configMap, secret, yaml } from '../deploy/support.ts';
import { test } from '../support/cluster.ts';

test('a diff shows no former value if the revision that knew its secrets cannot be read', async ({ cluster }) => {
  const password = 'first-s3cret-word';
  const before = { gone: password, line: `a\n${password}\n`, url: `db://${password}@old` };
  await appIn(cluster).deploy([secret('login', { password }), configMap('settings', before)]);
  const { kubeconfig } = await cluster.proxy(
    (request) => request.path.includes('/secrets/strake-history.') && request.respond(400),
  );

  const input = yaml([configMap('settings', { line: 'a\nb\n', url: 'db://new' })]);
  const { code, stdout } = await cluster.strake(['diff', '-a', 'shop', '-f', '-'], { input, kubeconfig });

  expect([code, stdout]).toEqual([3, expect.stringContaining('db://new')]);
  expect(stdout).not.toContain(password);
});
