import { existsSync } from 'node:fs';
import type { ReleaseSource } from '../helm/index.ts';
import { type InputOptions, type InputSource, loadChart, readValueBytes, readValuesFiles } from '../installs/index.ts';
import { type Assignment, parsePairs } from '../render/index.ts';
import type { ChartFlags } from './chart-flags.ts';
import { usage } from './flags.ts';

/** What the flags say that a release is made from, and where its chart came from. */
export async function releaseSourceOf(
  reference: string,
  flags: ChartFlags,
  options: InputOptions,
): Promise<{ release: ReleaseSource; source: InputSource }> {
  const values = await readValuesFiles(splitPaths(flags.values), options);
  const patches = await readValuesFiles(splitPaths(flags.patches), options);
  const set = await assignmentsOf(flags, options);
  const { repo: repository, version, username, caFile, plainHttp, insecureSkipTlsVerify: skipTlsVerify } = flags;
  const password = flags.password ?? process.env.STRAKE_REPO_PASSWORD;
  const login = { username, password, caFile, plainHttp, skipTlsVerify };
  const { chart, source } = await loadChart({ reference, repository, version, ...login }, options);
  return { release: { values, patches, set, chart }, source };
}

/** Helm splits at commas. A path that exists keeps its own. */
function splitPaths(paths: readonly string[] = []): string[] {
  return paths.flatMap((path) => (existsSync(path) ? path : path.split(',')));
}

async function assignmentsOf(flags: ChartFlags, options: InputOptions): Promise<Assignment[]> {
  const all = (flag: Exclude<Assignment['flag'], 'set-file'>, texts: readonly string[] = []) =>
    texts.map((text) => ({ flag, text }));
  return [
    ...all('set-json', flags.setJson),
    ...all('set', flags.set),
    ...all('set-string', flags.setString),
    ...(await Promise.all((flags.setFile ?? []).map((text) => readSetFile(text, options)))).flat(),
    ...all('set-literal', flags.setLiteral),
  ];
}

function readSetFile(text: string, options: InputOptions): Promise<Assignment[]> {
  const pairs = parsePairs(text);
  if (!pairs || pairs.some(({ items }) => items.includes('')))
    throw usage(`--set-file cannot take "${text}"`, 'write it as key=file, or key=file,other=file');
  return Promise.all(
    pairs.map(async ({ key, items, isList }) => ({
      flag: 'set-file' as const,
      key,
      isList,
      files: await Promise.all(items.map((path) => readValueBytes(path, options))),
    })),
  );
}
