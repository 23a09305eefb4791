// The small notations that fit on a line.
import { expect } from 'vitest';
import { parseRawOptions } from '../../src/api/raw-options.ts';
import { formatDuration, parseDuration, parseFieldPath } from '../../src/base/index.ts';
import { parseFilter, stampedBy } from '../../src/deploy/index.ts';
import { warningsIn } from '../../src/kube/headers.ts';
import { assignmentFlags } from '../../src/render/chart/assignments.ts';
import { parseTemplateSteps } from '../../src/render/index.ts';
import { parseGitAddress } from '../../src/sources/git/address.ts';
import { formatImageRef, parseImageRef, parseUrl, selectChartVersion, selectVersion } from '../../src/sources/index.ts';
import { challengeOf } from '../../src/sources/oci/tokens.ts';
import { fuzz, mustWork } from './fuzz.ts';
import { address, assignment, duration, fieldPath, rawOption, versions } from './grammars.ts';

const candidates = ['0.1.0', '1.0.0-rc.1', '1.2.0+a', '2.0.0'];
const resource = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'a', labels: { a: 'b' } } };

fuzz("Carvel's constraints", { sample: versions, read: (constraints) => [selectVersion(candidates, { constraints })] });

fuzz("Helm's ranges", { sample: versions, read: (range) => [selectChartVersion(candidates, range)] });

fuzz('durations', {
  sample: duration,
  read(text) {
    const ms = parseDuration(text);
    if (ms !== undefined) expect(formatDuration(ms)).toMatch(/^(\d+[dhms]){1,2}$/);
    return ms;
  },
});

fuzz('field paths', { sample: fieldPath, read: parseFieldPath });

fuzz("the downward API's JSONPath", {
  sample: fieldPath,
  read: (fieldPath) =>
    parseTemplateSteps([{ ytt: { valuesFrom: [{ downwardAPI: { items: [{ name: 'a.b', fieldPath }] } }] } }]),
});

fuzz('image references', {
  sample: address,
  read(text) {
    const reference = parseImageRef(text);
    expect(mustWork(() => parseImageRef(formatImageRef(reference)))).toEqual(reference);
    return reference;
  },
});

fuzz('git addresses', { sample: (dice) => address(dice, 'url'), read: parseGitAddress });

fuzz('URLs', { sample: (dice) => address(dice, 'url'), read: (text) => parseUrl(text, ['https', 'http']) });

fuzz('raw options', {
  cases: 600,
  sample: rawOption,
  read: (option) => [parseFilter(parseRawOptions('deploy', [option]).filter)?.(resource)],
});

fuzz('--set', { sample: assignment, read: (text) => assignmentFlags([{ text, secret: true }], () => 'file') });

fuzz('label selectors', {
  sample: (dice) => rawOption(dice, 'selector'),
  read: (selector) => parseFilter({ labels: [selector] })(resource),
});

fuzz('stamps', {
  sample: () => '0123456789abcdef;cli/shop/web;/Secret//a',
  read: (stamp) => stampedBy({ ...resource, metadata: { name: 'a', annotations: { 'strake.dev/stamp': stamp } } }),
});

fuzz('warning headers', { sample: () => '299 - "one \\"a\\"", 299 - "two"', read: (header) => warningsIn(header)[0] });

fuzz("registries' challenges", {
  sample: () => 'Bearer realm="https://example.com/token",service=registry, scope="a:b,c"',
  read: (header) => challengeOf({ headers: { 'www-authenticate': header }, url: new URL('https://example.com') }, {}),
});
