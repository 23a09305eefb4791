import { fail, spend, toBuffer } from '../../starlark/index.ts';
import { suggestion } from '../failure.ts';
import { assertModule } from './assert.ts';
import { base64Module } from './base64.ts';
import { defineModule, type Module, stringArgument } from './define.ts';
import { ipModule } from './ip.ts';
import { jsonModule } from './json.ts';
import { mathModule } from './math.ts';
import { overlayModule } from './overlay.ts';
import { regexpModule } from './regexp.ts';
import { moduleModule, structModule } from './struct.ts';
import { tomlModule } from './toml.ts';
import { urlModule } from './url.ts';
import { versionModule } from './version.ts';
import { yamlModule } from './yaml.ts';

/** The modules that are the same for every file. The loader makes `data`, `library` and `template`. */
const makers = new Map<string, () => Module>([
  ['assert', assertModule],
  ['base64', base64Module],
  ['ip', ipModule],
  ['json', jsonModule],
  ['math', mathModule],
  ['md5', () => digestModule('md5')],
  ['module', moduleModule],
  ['overlay', overlayModule],
  ['regexp', regexpModule],
  ['sha256', () => digestModule('sha256')],
  ['struct', structModule],
  ['toml', tomlModule],
  ['url', urlModule],
  ['version', versionModule],
  ['yaml', yamlModule],
]);

const made = new Map<string, Module>();

export function standardModule(name: string): Module {
  const module = made.get(name) ?? makers.get(name)?.();
  if (!module)
    fail(`there is no module '@ytt:${name}'`, suggestion(name, [...makers.keys(), 'data', 'library', 'template']));
  made.set(name, module);
  return module;
}

const stepsPerDigest = 128;

/** `@ytt:md5` and `@ytt:sha256`. */
function digestModule(algorithm: 'md5' | 'sha256'): Module {
  const { createHash } = process.getBuiltinModule('node:crypto');
  return defineModule(algorithm, {
    sum: (args) => {
      const text = stringArgument(args);
      spend(stepsPerDigest + text.length / 2);
      return createHash(algorithm).update(toBuffer(text)).digest('hex');
    },
  });
}
