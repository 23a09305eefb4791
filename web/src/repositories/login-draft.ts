// What has been chosen and typed in the login's fields, and what that asks of the server. Pure.
import type { Login, LoginSettings, RepositoryForm, StoredRepository } from '../../../src/server/repositories/wire.ts';

export type LoginField = Exclude<keyof Login, 'keep'>;

export const methods = {
  keep: { name: 'Keep the present login', fields: ['caCertificate'] },
  none: { name: 'None: it is public', fields: ['caCertificate'] },
  basic: { name: 'User name and password', fields: ['username', 'password', 'caCertificate'] },
  token: { name: 'Token', fields: ['token', 'caCertificate'] },
  ssh: { name: 'SSH key', fields: ['sshKey', 'knownHosts'] },
  s3: { name: 'S3 keys', fields: ['accessKeyId', 'secretAccessKey', 'region', 'endpoint', 'caCertificate'] },
  secret: { name: 'A Secret that exists', fields: [] },
} satisfies Record<string, { name: string; fields: LoginField[] }>;

/** A field that has not been typed in is absent, and shows what is stored. */
export interface LoginDraft extends Omit<Login, 'keep'> {
  method: keyof typeof methods;
  secretName?: string;
  /** The present login may go to the new address. */
  moves?: boolean;
}

const settings = ['caCertificate', 'knownHosts', 'region', 'endpoint'] satisfies (keyof LoginSettings)[];

export function shownIn(draft: LoginDraft, stored: StoredRepository | undefined, field: LoginField): string {
  const present: Login | undefined = draft.method === 'secret' ? undefined : stored?.login;
  return draft[field] ?? present?.[field] ?? '';
}

/** Only what the chosen method shows is sent. */
export function loginOf(
  draft: LoginDraft,
  stored: StoredRepository | undefined,
): Pick<RepositoryForm, 'login' | 'secretName'> {
  const { method, moves } = draft;
  const shown: LoginField[] = [...methods[method].fields, 'shareWith'];
  const typed = Object.fromEntries(shown.flatMap((field) => (field in draft ? [[field, draft[field]]] : [])));
  if (method === 'keep' || method === 'secret') {
    const secretName = method === 'secret' ? draft.secretName : moves ? stored?.secret?.name : undefined;
    return { secretName, login: Object.keys(typed).length > 0 ? { ...typed, keep: true } : undefined };
  }
  const dropped = settings.filter((field) => !shown.includes(field)).map((field) => [field, '']);
  return { login: { ...Object.fromEntries(dropped), ...typed } };
}

/** `patterns` are as in `shop, team-*`. */
export function leftOutBy(patterns: string, namespaces: readonly string[]): string[] {
  const valid = patterns.split(/[\s,]+/).filter((pattern) => /^[-a-z\d*]+$/.test(pattern));
  const matchers = valid.map((pattern) => new RegExp(`^${pattern.replace(/\*+/g, '.*')}$`));
  return [...new Set(namespaces)].filter((namespace) => !matchers.some((matcher) => matcher.test(namespace)));
}
