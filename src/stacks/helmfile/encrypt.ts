import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findProgram, type Json, type JsonObject, objectAt, omit, withPrivateFolder } from '../../base/index.ts';
import { holdsCiphertext, parseYaml, toYaml } from '../../manifest/index.ts';
import { readAll, runProgram } from '../../sources/index.ts';

/** Has sops encrypt values for `file`: to the age recipients, or else by the rule that `.sops.yaml` has for that path. */
export async function encrypted(
  values: JsonObject,
  file: string,
  { age, signal }: { age?: readonly string[]; signal: AbortSignal },
): Promise<{ text: string } | { refusal: string }> {
  if (!findProgram('sops')) return { refusal: 'the program sops is not on PATH' };
  return withPrivateFolder(async (folder) => {
    const [clear, noRules] = [join(folder, 'values.yaml'), join(folder, 'no-rules.yaml')];
    writeFileSync(clear, toYaml(values));
    writeFileSync(noRules, '{}');
    const keys = age ? [`--config=${noRules}`, `--age=${age.join(',')}`] : [];
    const args = [...keys, '--encrypt', `--filename-override=${file}`, clear];
    const read = (stdout: AsyncIterable<Buffer>) => readAll(stdout, 'the output of sops');
    // sops looks for its rules from the working folder upwards.
    const { ok, output, stderr } = await runProgram('sops', args, { cwd: existingAbove(file), signal }, read);
    if (!ok) return { refusal: `sops: ${stderr.trim().split('\n').at(-1)}` };
    const [document] = parseYaml(output.toString(), file);
    if (isSealed(omit(objectAt(document) ?? {}, ['sops']))) return { text: output.toString() };
    return { refusal: 'sops would leave some of them in the clear, as a rule with encrypted_regex does' };
  });
}

function existingAbove(path: string): string {
  const folder = dirname(path);
  return existsSync(folder) ? folder : existingAbove(folder);
}

/** sops leaves an empty text and null as they are. */
function isSealed(value: Json | undefined): boolean {
  if (typeof value === 'object' && value !== null) return Object.values(value).every(isSealed);
  return value === null || value === '' || holdsCiphertext(String(value));
}
