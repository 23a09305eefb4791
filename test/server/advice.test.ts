import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { appWording, releaseWording, repositoryWording } from '../../src/api/index.ts';
import { wordWaysOn } from '../../src/base/index.ts';
import { advice } from '../../web/src/ui/advice.ts';

const foreign = /kubeconfig|context|secretRef|--secret-ref/i;

test.for([appWording, releaseWording, repositoryWording])(
  'the advice on logins in a status is reworded %#',
  (wording) => {
    const remedies = ['clusterLogin', 'chartLogin', 'sourceLogin'].map((kind) => ({
      kind,
      goal: 'log in',
      value: 'a-fetch-0',
    }));
    for (const way of wordWaysOn(remedies, wording)) expect(advice(way)).not.toMatch(foreign);
  },
);

// The pages know this advice by its text, so a change to the text must be noticed.
test.for([
  'kube/requester.ts',
  'kube/dial.ts',
  'kube/tunnel.ts',
  'sources/net/remote-file.ts',
  'sources/oci/repository.ts',
  'sources/git/git.ts',
])('the advice in %s is reworded', (file) => {
  const literals = readFileSync(`src/${file}`, 'utf8').matchAll(/(['"])((?:check|name) .*?)\1/g);
  const ways = Array.from(literals, (match) => match[2]).filter((way) => foreign.test(way));
  expect(ways).not.toEqual([]);
  for (const way of ways) expect(advice(way)).not.toMatch(foreign);
});
