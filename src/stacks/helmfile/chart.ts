// From a release's `chart`, and the repositories of its state file, to an app's source.
import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { type JsonObject, objectsAt, stringAt } from '../../base/index.ts';
import { isAddress } from '../../installs/index.ts';
import { isExactVersion } from '../../sources/index.ts';
import type { State } from './evaluate.ts';
import type { Gap } from './fields.ts';

/** Turns an absolute path into one for the stack file. */
export type PathWriter = (path: string) => string;

/** `settings` are the release's, over its file's defaults. `source` has the app's `chart`, or its `files`. */
export function sourceOf(settings: JsonObject, state: State, pathOf: PathWriter): { source: JsonObject; gaps: Gap[] } {
  const chart = stringAt(state.fields, 'chart') || stringAt(settings, 'chart') || stringAt(settings, 'directory') || '';
  const place = resolve(dirname(state.file), chart);
  const [alias, ...rest] = chart.split('/');
  const repository = objectsAt(state.fields, 'repositories').find(({ name }) => name === alias);
  const isThere = existsSync(place) && (!repository || statSync(place).isDirectory());
  if (!isAddress(chart) && (isThere || /^[./]/.test(chart) || rest.length === 0)) return localSource(place, pathOf);

  const gaps: Gap[] = [];
  const withoutLogin = (address: string) => {
    const bare = address.replace(/(?<=(?:https?|oci|s3):\/\/)[^/]*@/, '').replace(/\?.*/s, (query) => {
      const ref = /[?&](ref=[^&]*)/.exec(query)?.[1];
      return ref ? `?${ref}` : '';
    });
    if (bare !== address) gaps.push({ text: "the login or query in its chart's address is not carried over" });
    return bare;
  };
  const url = repository && withoutLogin(stringAt(repository, 'url') ?? '');
  const access = {
    insecureSkipTlsVerify: settings.insecureSkipTLSVerify || repository?.skipTLSVerify || undefined,
    plainHttp: settings.plainHttp || repository?.plainHttp || undefined,
    caFile: repository?.caFile ? pathOf(resolve(dirname(state.file), String(repository.caFile))) : undefined,
  };
  if (repository) gaps.push(...repositoryGaps(repository));
  else if (!isAddress(chart))
    gaps.push({ text: `its file does not list the repository ${alias}, so it needs helm repo add` });

  const name = url === undefined ? withoutLogin(chart) : rest.join('/');
  const isOneChart = url === undefined && isAddress(name) && !/^oci:\/\/.*\/[^/:@]+$/.test(name);
  if (isOneChart) return { source: { chart: { name: inGitNotation(name), ...access } }, gaps };

  const version = stringAt(settings, 'version') || (settings.devel ? '>=0.0.0-0' : undefined);
  if (!isExactVersion(version ?? ''))
    gaps.push({
      text: 'its chart has no exact version, so the first deploy takes the newest, which may be an upgrade',
    });
  const address = repository?.oci ? url?.replace(/^(?:oci:\/\/)?/, 'oci://') : url;
  if (address !== undefined && !/^(?:https?|oci|s3):\/\//.test(address))
    gaps.push({
      text: `the repository ${alias} needs a Helm plugin: name the chart by another address`,
      disables: true,
    });
  return { source: { chart: { repository: address, name, version, ...access } }, gaps };
}

function localSource(place: string, pathOf: PathWriter): { source: JsonObject; gaps: Gap[] } {
  const path = pathOf(place);
  if (!existsSync(place))
    return { source: { chart: path }, gaps: [{ text: `its chart ${path} does not exist`, disables: true }] };
  if (!statSync(place).isDirectory() || existsSync(join(place, 'Chart.yaml')))
    return { source: { chart: path }, gaps: [] };
  const text =
    'helmfile makes a chart of this folder, and a stack deploys it as files: compare the two, and add existing: adopt';
  return { source: { files: [path] }, gaps: [{ text, disables: true }] };
}

function repositoryGaps(repository: JsonObject): Gap[] {
  const name = String(repository.name);
  const prefix = name.toUpperCase().replaceAll('-', '_');
  const hasLogin = repository.username || repository.password || process.env[`${prefix}_PASSWORD`];
  const wayIn = repository.oci ? 'run docker login' : "add the chart's username, and set STRAKE_REPO_PASSWORD";
  const others = ['certFile', 'keyFile', 'registryConfig', 'managed', 'verify', 'passCredentials'];
  return [
    ...(hasLogin ? [{ text: `the login for the repository ${name} is not carried over: ${wayIn}` }] : []),
    ...others
      .filter((key) => repository[key])
      .map((key) => ({ text: `${key} of the repository ${name} is not carried over` })),
  ];
}

/** helmfile puts `@` between a git repository and the path in it, where Strake has `//`. */
function inGitNotation(address: string): string {
  return address.replace(/^(git::(?:[a-z]+:\/\/)?[^/]+\/[^@?]*)@\/?/, '$1//');
}
