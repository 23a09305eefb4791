import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { objectsAt, readUserText, stringAt } from '../../base/index.ts';
import { parseYaml } from '../../manifest/index.ts';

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
