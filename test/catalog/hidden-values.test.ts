import { expect } from 'vitest';
import { aSecret } from '../packaging/objects.ts';
import { pageOf } from '../packaging/support.ts';
import { atRevision, dataOf, kind, untilRelease } from '../releases/support.ts';
import { test } from '../support/dashboard.ts';
import { usePrograms } from '../support/programs.ts';
import { demoChart, offerChart, offerPackage, pathIn, tenant, webPackage } from './support.ts';

await usePrograms('helm');

/** Goes through every step of the form, as the page would, and searches each answer. */
async function submit(user, cluster, subject, request, edit = (values: string) => values) {
  const ask = async (path: string, query = {}, body = undefined) => {
    const answer = await user.ok(pathIn(cluster, path, { ...subject, ...query }), { body });
    expect(JSON.stringify(answer), path).not.toMatch(/c4n4ry|YzRuNHJ5/);
    return answer;
  };
  const { installed } = await ask('deploy/context');
  const { defaults } = await ask('deploy/form', { constraint: request.constraint });
  const body = { ...request, values: edit(installed?.values, defaults) };
  expect(await ask('deploy/check', {}, body)).toEqual([]);
  const { digest } = await ask('deploy/preview', {}, body);
  await ask('deploy', {}, { ...body, digest });
}

const values = 'data:\n  kept: c4n4ry-kept # c4n4ry-note\n  gone: c4n4ry-gone\n  swapped: c4n4ry-old\n';
const change = (text: string) => text.replace(/ {2}gone.*\n/, '').replace(/swapped.*/, 'swapped: c4n4ry-new');

test("a Release's values stay on the server, whichever Secret they lie in", async ({ cluster, admin }) => {
  await offerChart(cluster);
  await submit(admin, cluster, demoChart, { name: 'web', constraint: '1.0.0' }, () => values);
  await untilRelease(cluster, atRevision(1));
  await cluster.create(aSecret('team', { 'values.yaml': 'data: {shared: c4n4ry-team}', word: 'c4n4ry-set' }));
  const { valuesFrom } = (await cluster.get(kind, 'web')).spec.forProvider;
  const forProvider = {
    valuesFrom: [{ secretKeyRef: { name: 'team' } }, ...valuesFrom],
    set: [{ name: 'data.word', valueFrom: { secretKeyRef: { name: 'team', key: 'word' } } }],
  };
  await cluster.patch(kind, 'web', { spec: { forProvider } });
  await untilRelease(cluster, atRevision(2));

  const copying = (text: string, defaults) => `${change(text)}  copied: ${defaults.data.shared}\n`;
  await submit(admin, cluster, { kind: 'release', name: 'web' }, { constraint: '2.0.0' }, copying);

  await untilRelease(cluster, atRevision(3));
  expect(await dataOf(cluster)).toEqual({
    ...{ chart: '2.0.0', colour: 'blue', size: 'large', kept: 'c4n4ry-kept', swapped: 'c4n4ry-new' },
    ...{ shared: 'c4n4ry-team', copied: 'c4n4ry-team', word: 'c4n4ry-set' },
  });
});

test('so do those of a chart and a package that were deployed once', async ({ cluster }) => {
  await Promise.all([offerChart(cluster), offerPackage(cluster)]);
  const user = await tenant(cluster, 'edit');

  await submit(user, cluster, demoChart, { name: 'web', constraint: '1.0.0' }, () => values);
  await submit(user, cluster, { kind: 'cli', name: 'web' }, { constraint: '2.0.0' }, change);
  await submit(
    user,
    cluster,
    webPackage,
    { name: 'site', constraint: '1.0.0', direct: true },
    () => 'greeting: c4n4ry-hi',
  );
  await submit(user, cluster, { kind: 'cli', name: 'site' }, { constraint: '1.1.0' });

  expect(await dataOf(cluster)).toMatchObject({ chart: '2.0.0', kept: 'c4n4ry-kept', swapped: 'c4n4ry-new' });
  expect(await pageOf(cluster)).toEqual({ version: '1.1.0', greeting: 'c4n4ry-hi' });
});
