import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { objectsAt, readUserText, stringAt } from '../../base/index.ts';
import { parseYaml } from '../../manifest/index.ts';
import { isSameServer, type RepositoryAccess } from '../../render/index.ts';
import type { ChartRepository, SourceContext } from '../../sources/index.ts';
import { type InputOptions, localPath } from './options.ts';

/** How a chart repository is reached. */
export interface RepositoryLogin {
  username?: string;
  password?: string;
  /** A file with an authority to trust. */
  caFile?: string;
  skipTlsVerify?: boolean;
  /** Lets a registry speak plain HTTP. */
  plainHttp?: boolean;
}

export interface HelmRepository extends RepositoryLogin {
  alias: string;
  url: string;
}

/** The repositories that `helm repo add` has noted for this user. */
export function helmRepositories(): HelmRepository[] {
  const { HELM_REPOSITORY_CONFIG, HELM_CONFIG_HOME, XDG_CONFIG_HOME } = process.env;
  const configs = XDG_CONFIG_HOME || join(homedir(), process.platform === 'darwin' ? 'Library/Preferences' : '.config');
  const file = HELM_REPOSITORY_CONFIG || join(HELM_CONFIG_HOME || join(configs, 'helm'), 'repositories.yaml');
  const [config] = existsSync(file) ? parseYaml(readUserText(file), file) : [];
  return objectsAt(config, 'repositories').map((entry) => {
    const field = (name: string) => stringAt(entry, name) || undefined;
    return {
      alias: field('name') ?? '',
      url: field('url') ?? '',
      username: field('username'),
      password: field('password'),
      caFile: field('caFile'),
      skipTlsVerify: entry.insecure_skip_tls_verify === true,
    };
  });
}

/** A login in the form that sources take: a Secret's name, and a context in which that Secret exists. */
export function withLogin(
  login: RepositoryLogin,
  sources: SourceContext,
  options: InputOptions,
): { access: Omit<ChartRepository, 'url'>; sources: SourceContext } {
  const { username = '', password = '', caFile, plainHttp, skipTlsVerify } = login;
  const caCerts = caFile && readUserText(localPath(caFile, options), caFile);
  return {
    access: { secretName: username ? 'the given login' : undefined, skipTlsVerify },
    sources: {
      ...sources,
      readSecret: async () => ({ data: { username: Buffer.from(username), password: Buffer.from(password) } }),
      network: { ...sources.network, plainHttpRegistries: plainHttp, caCerts },
    },
  };
}

/**
 * How this user reaches the repositories that a chart depends on: as `helm repo add` has noted them. The password that
 * was given for the chart goes only to the chart's own server, `given.url`.
 */
export function userRepositories(
  sources: SourceContext,
  options: InputOptions,
  given: RepositoryLogin & { url?: string } = {},
): RepositoryAccess {
  return {
    urlOfAlias: (name) => helmRepositories().find(({ alias }) => alias === name)?.url,
    accessTo: (url) => openAsUser(url, sources, options, given),
  };
}

/** One repository, with the login that this user has for it. */
export function openAsUser(
  url: string,
  sources: SourceContext,
  options: InputOptions,
  given: RepositoryLogin & { url?: string } = {},
): { repository: ChartRepository; sources: SourceContext } {
  const trimmed = (address: string) => address.replace(/\/$/, '');
  const noted = helmRepositories().find((repository) => trimmed(repository.url) === trimmed(url));
  const isOwnServer = given.username && isSameServer(given.url ?? '', url);
  const login = isOwnServer ? given : (noted ?? { ...given, username: undefined, password: undefined });
  const opened = withLogin(login, sources, options);
  return { repository: { url, ...opened.access }, sources: opened.sources };
}
