import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { cacheDir, findProgram, objectAt, readUserText, StrakeError, stringAt } from '../../base/index.ts';
import {
  compareVersions,
  loginFiles,
  parseDockerConfig,
  parseLooseVersion,
  readAll,
  runProgram,
} from '../../sources/index.ts';
import { type Check, check, ok, trouble, type Verdict } from './check.ts';

interface Tool {
  name: string;
  args: string[];
  /** What cannot be done without it. */
  use: string;
  condaPackage: string;
  least?: string;
  /** Few users need it, so its absence is no warning. */
  rare?: boolean;
}

const tools: Tool[] = [
  { name: 'helm', args: ['version', '--short'], use: 'Helm charts', condaPackage: 'kubernetes-helm', least: '3.13' },
  { name: 'git', args: ['--version'], use: 'git sources', condaPackage: 'git' },
  { name: 'kustomize', args: ['version'], use: 'kustomizations and patches', condaPackage: 'kustomize', rare: true },
  { name: 'cue', args: ['version'], use: 'cue templates', condaPackage: 'cue', rare: true },
];

const leastNode = '20.19';
const answerWithinMs = 20_000;

export async function checkMachine(signal: AbortSignal): Promise<Check[]> {
  const checks = await Promise.all([
    check('node', checkNode),
    check('cache', checkCache),
    ...tools.map((tool) => check(tool.name, () => checkTool(tool, signal))),
    check('registry logins', checkLogins),
  ]);
  return checks.flat();
}

export function isBelow(version: string, least: string): boolean {
  const [have, need] = [version, least].map(parseLooseVersion);
  return Boolean(have && need && compareVersions(have, need) < 0);
}

function checkNode(): Verdict {
  const { node } = process.versions;
  return isBelow(node, leastNode)
    ? trouble('failed', `${node} is too old`, [`install Node.js ${leastNode} or later`])
    : ok(node);
}

/** It is made on first use, so the nearest folder that exists decides. */
function checkCache(): Verdict {
  let nearest = resolve(cacheDir());
  while (!existsSync(nearest) && dirname(nearest) !== nearest) nearest = dirname(nearest);
  try {
    accessSync(nearest, constants.W_OK);
    if (statSync(nearest).isDirectory()) return ok(cacheDir());
  } catch {
    // Said below.
  }
  return trouble('failed', `${cacheDir()} cannot be written`, [
    `make ${nearest} a folder that you may write in, or set STRAKE_CACHE_DIR`,
  ]);
}

async function checkTool({ name, args, use, condaPackage, least, rare }: Tool, signal: AbortSignal): Promise<Verdict> {
  const install = [`install it, as with: micromamba install -c conda-forge ${condaPackage}`];
  const path = findProgram(name);
  if (!path)
    return rare
      ? ok(`not on PATH; only ${use} need it`)
      : trouble('warning', `not on PATH, and ${use} need it`, install);
  const options = {
    signal: AbortSignal.any([signal, AbortSignal.timeout(answerWithinMs)]),
    killSignal: 'SIGKILL' as const,
  };
  const answer = await runProgram(path, args, options, (stdout) => readAll(stdout, name)).catch(() =>
    signal.throwIfAborted(),
  );
  if (!answer?.ok)
    return trouble(
      'warning',
      `${path} does not run, and ${use} need it`,
      install,
      answer?.stderr.split('\n').filter(Boolean),
    );
  const [version] = /\d+\.\d+(\.\d+)?/.exec(answer.output.toString()) ?? [];
  if (version && least && isBelow(version, least))
    return trouble('warning', `${path} is ${version}, and ${use} need ${least} or later`, install);
  return ok([version, path].filter(Boolean).join(' at '));
}

function checkLogins(): Verdict {
  const files = loginFiles(process.env).filter((file) => existsSync(file));
  const problems = files.flatMap((file) => {
    try {
      const config = parseDockerConfig(readUserText(file), file);
      const helpers = new Set(
        [stringAt(config, 'credsStore'), ...Object.values(objectAt(config, 'credHelpers') ?? {})].filter(Boolean),
      );
      const programs = [...helpers].map((helper) => `docker-credential-${helper}`);
      return programs
        .filter((program) => !findProgram(program))
        .map((program) => `${file} names ${program}, which is not on PATH`);
    } catch (error) {
      if (!(error instanceof StrakeError)) throw error;
      return error.message;
    }
  });
  if (problems.length > 0)
    return trouble('warning', 'some cannot be used', ['mend the file, or log in again with docker login'], problems);
  return ok(files.join(', ') || 'none; only private registries need one');
}
