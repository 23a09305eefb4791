// Makes the files of a stack from a helmfile. It writes none of them, so that a failure leaves nothing half done.
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { groupBy, printable, StrakeError } from '../../base/index.ts';
import { toYaml } from '../../manifest/index.ts';
import { defaultStackFile } from '../file/read.ts';
import { escapeReferences } from '../file/references.ts';
import { composeStack, type ValuesToWrite } from './compose.ts';
import { encrypted } from './encrypt.ts';
import { type Evaluation, evaluate, resolveReferences } from './evaluate.ts';
import type { Survey } from './repository.ts';
import { holdsStoreAddress, pathsIn, secretTest, wordsOf } from './secrets.ts';
import { type Conversion, type Finding, type ImportedTarget, slugOf, targetsOf } from './targets.ts';

export interface ImportOptions extends Evaluation, Pick<Conversion, 'namespaceOf'> {
  survey: Survey;
  /** In the order of their waves, each with the context for its releases that name none. */
  environments: readonly { name: string; context?: string }[];
  /** Where the stack file is to lie. */
  folder: string;
  name?: string;
  /** Whom to encrypt secrets for, in place of the rules in `.sops.yaml`. */
  age?: readonly string[];
  /** Paths of values that may be written in the clear, wherever they came from. */
  notSecret?: readonly string[];
}

export interface ImportedStack {
  /** The stack file is the last. */
  files: { path: string; text: string; encrypted: boolean }[];
  apps: string[];
  /** What the stack lacks, or does otherwise, with the releases or state files that it concerns. */
  gaps: { subjects: string[]; text: string; disables: boolean }[];
  needsContext: boolean;
}

export async function importHelmfile(options: ImportOptions): Promise<ImportedStack> {
  const { entry, survey, environments, folder } = options;
  const publicWords = new Set([...survey.publicWords, ...environments.flatMap(({ name }) => wordsOf(name))]);
  const conversion: Conversion = {
    pathOf: (path) =>
      relative(folder, path)
        .replaceAll(sep, '/')
        .replace(/^(?!\.\.\/)/, './'),
    isSecret: secretTest(publicWords, options.notSecret, process.env),
    namespaceOf: options.namespaceOf,
  };
  const [targets, findings]: [ImportedTarget[], Finding[]] = [[], []];
  for (const { name, context } of environments) {
    const states = await evaluate(name, options);
    const converted = targetsOf({ name, context, states }, conversion);
    targets.push(...converted.targets);
    findings.push(...converted.findings);
  }
  checkTargets(targets);

  const { stack, files } = composeStack(options.name ?? defaultNameOf(entry, survey.folder), targets);
  for (const file of files)
    if ('secret' in file && holdsStoreAddress(JSON.stringify(file.secret)))
      findings.push({
        subject: file.app,
        text: 'its ref+ values were looked up once, and no longer follow their store',
      });
  const gaps = Array.from(
    groupBy(findings, ({ text }) => text),
    ([text, same]) => ({
      subjects: [...new Set(same.map(({ subject }) => subject))],
      text,
      disables: same.some(({ disables }) => disables),
    }),
  );
  const header = [`Imported from ${conversion.pathOf(resolve(entry))}.`, ...gaps.map(describeGap)];
  const text = header.map((line) => `# ${printable(line).replaceAll('\n', ' ')}\n`).join('') + toYaml(stack);
  return {
    files: [...(await valuesFiles(files, options)), { path: join(folder, defaultStackFile), text, encrypted: false }],
    apps: [...new Set(targets.flatMap(({ apps }) => apps.map(({ name }) => name)))],
    gaps,
    needsContext: targets.every(({ context }) => !context),
  };
}

/** Stacks of one name delete each other's apps, so it is taken from what sets this helmfile apart from others. */
function defaultNameOf(entry: string, folder: string): string {
  const project = basename(/^helmfiles?$/.test(basename(folder)) ? dirname(folder) : folder);
  const stem = basename(resolve(entry)).replace(/\.d$|(?:\.ya?ml)?(?:\.gotmpl)?$/, '');
  return slugOf(stem === 'helmfile' || stem === project ? project : `${project}-${stem}`);
}

export function describeGap({ subjects, text, disables }: ImportedStack['gaps'][number]): string {
  return `${subjects.join(', ')}${disables ? ' (disabled)' : ''}: ${text}`;
}

function checkTargets(targets: readonly ImportedTarget[]): void {
  if (targets.length === 0)
    throw new StrakeError('the helmfile installs no release', {
      code: 'invalid',
      waysOn: ['choose an environment with -e'],
    });
  const twin = targets.find(({ name }, index) => targets.findIndex((other) => other.name === name) < index);
  const loose = targets.length > 1 && targets.find(({ context }) => !context);
  if (loose) {
    throw new StrakeError(`releases of the environment ${loose.environment} name no context, and a target needs one`, {
      code: 'usage',
      waysOn: [`give it with -e ${loose.environment}=CONTEXT`],
    });
  }
  if (twin) {
    const waysOn = ['name each environment once, or import them into separate folders with --into'];
    throw new StrakeError(`two targets would be named ${twin.name}`, { code: 'usage', waysOn });
  }
}

async function valuesFiles(files: readonly ValuesToWrite[], options: ImportOptions): Promise<ImportedStack['files']> {
  const made: ImportedStack['files'] = [];
  for (const file of files) {
    const path = join(options.folder, file.path);
    if ('clear' in file) {
      made.push({ path, text: toYaml(escapeReferences(file.clear, { keepsForeign: true })), encrypted: false });
      continue;
    }
    const values = holdsStoreAddress(JSON.stringify(file.secret))
      ? await resolveReferences(file.secret, file.stateFile, options.signal)
      : file.secret;
    const result = await encrypted(escapeReferences(values, { keepsForeign: true }), resolve(path), options);
    if ('text' in result) made.push({ path, text: result.text, encrypted: true });
    else throw cannotEncrypt(files, result.refusal);
  }
  return made;
}

function cannotEncrypt(files: readonly ValuesToWrite[], refusal: string): StrakeError {
  const named = files.flatMap((file) => ('secret' in file ? `${file.app}: ${pathsIn(file.secret).join(', ')}` : []));
  return new StrakeError('some values may be secrets and could not be encrypted, so nothing was written', {
    code: 'needs-consent',
    details: [...new Set(named), refusal],
    waysOn: [
      'name an age recipient with --age, or add a rule for stack-values/ to .sops.yaml',
      'for a value that is no secret, add --not-secret KEY',
    ],
  });
}
