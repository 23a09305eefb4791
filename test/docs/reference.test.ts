import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { referencePages } from '../../scripts/reference/pages.mjs';
import { apiResources } from '../../src/setup/index.ts';

test('the reference is what the code gives', async () => {
  for (const [path, text] of Object.entries(await referencePages()))
    expect(readFileSync(path, 'utf8'), `${path} is out of date: run npm run reference`).toBe(text);
});

test('every field of a spec is described, but for the names in a reference and what has no effect', () => {
  const undescribed = (schema, path) =>
    Object.entries((schema.items ?? schema).properties ?? {}).flatMap(([name, field]) => {
      if (!field.description) return ['name', 'namespace'].includes(name) ? [] : `${path}.${name}`;
      return field.description.startsWith('Has no effect') ? [] : undescribed(field, `${path}.${name}`);
    });
  const specs = apiResources().flatMap(({ metadata, spec }) =>
    (spec?.versions ?? []).map(({ schema }) => [schema.openAPIV3Schema.properties.spec ?? {}, metadata.name]),
  );

  expect(specs.length).toBeGreaterThan(10);
  expect(specs.flatMap(([spec, name]) => undescribed(spec, name))).toEqual([]);
});
