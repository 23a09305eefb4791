// What platforms that cannot run here are known to do.
import { expect, test } from 'vitest';
import { isImmutable } from '../../src/deploy/execute/refusal.ts';
import { ApiError } from '../../src/kube/index.ts';
import { folderOf } from '../support/files.ts';
import { strake } from '../support/strake.ts';

test.for([
  ['Invalid value: null: field cannot be modified once set', true],
  ['Invalid value: null: field cannot be cleared once set', true],
  ['Invalid value: null: field cannot be set once created', true],
  ['Invalid value: null: field is immutable', true],
  ['Forbidden: cannot be set when type is ExternalName', false],
])("declarative validation's refusal %s asks for a replacement: %s", ([message, expected]) => {
  const error = new ApiError(422, { details: { causes: [{ field: 'spec.a', message }] } });

  expect(isImmutable(error)).toBe(expected);
});

test("the files in which macOS keeps attributes are passed over, and a user's own of such a name is not", async () => {
  const appleDouble = Buffer.concat([
    Buffer.from('0005160700020000', 'hex'),
    Buffer.from('Mac OS X        \0\x02\xff', 'latin1'),
  ]);
  const folder = folderOf({
    'a.yml': 'a: 1',
    '._a.yml': appleDouble,
    '__MACOSX/._a.yml': appleDouble,
    '._own.yml': 'own: 1',
  });

  expect(await strake(['template', '-f', folder])).toMatchObject({ code: 0, stdout: 'own: 1\n---\na: 1\n' });
});
