import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { hostOf, StrakeError } from '../../base/index.ts';
import { parseUrl, showUrl, userInfoOf } from '../net/url.ts';

export interface GitAddress {
  protocol: 'https' | 'http' | 'ssh' | 'git' | 'file';
  /** What git is given; it holds no password. */
  url: string;
  /** Both are empty for a local repository, and the port also where it is the protocol's usual one. */
  host: string;
  port: string;
  /** From an HTTP URL. */
  login?: { username: string; password: string };
}

/** Reads the forms that git does: a URL, `user@host:path`, or a local path. */
export function parseGitAddress(text: string): GitAddress {
  const invalid = () =>
    new StrakeError(`'${showUrl(text)}' is not the address of a git repository`, { code: 'invalid' });
  // `helper::address` would run a program, and a leading dash would be read as a flag.
  if (/^-|^[\w+.-]+::|\p{Cc}/u.test(text)) throw invalid();
  if (text.startsWith('file:///')) {
    try {
      return { protocol: 'file', url: fileURLToPath(text), host: '', port: '' };
    } catch {
      throw invalid();
    }
  }
  if (text.includes('://')) {
    const url = parseUrl(text, ['https', 'http', 'ssh', 'git']);
    const protocol = url.protocol.slice(0, -1) as GitAddress['protocol'];
    if (!/^(\w[\w.-]*|\[[\da-f:.]+\])$/i.test(url.hostname)) throw invalid();
    // Git would add its own path after the query, and print it all.
    if (url.search) {
      const waysOn = ['name a branch in ref, and give a token as the password'];
      throw new StrakeError(`the address of the git repository ${showUrl(url)} cannot have a query`, {
        code: 'invalid',
        waysOn,
      });
    }
    const login = protocol.startsWith('http') ? userInfoOf(url) : undefined;
    if (protocol === 'ssh' && !/^(\w[\w.+-]*)?$/.test(url.username)) throw invalid();
    Object.assign(url, { password: '', hash: '' }, protocol === 'ssh' || { username: '' });
    return { protocol, url: url.href, host: hostOf(url), port: url.port, login };
  }
  // With its scheme forgotten, `user:password@host/path` would pass for a path on a host named `user`.
  if (/^[\w.+-]+:[^/]*@/.test(text)) throw invalid();
  const [, name, address] = /^(?:\w[\w.+-]*@)?(?:(\w[\w.-]+)|\[([\da-f:]+)\]):/i.exec(text) ?? [];
  const host = name ?? address;
  return host
    ? { protocol: 'ssh', url: text, host, port: '' }
    : { protocol: 'file', url: resolve(text), host: '', port: '' };
}

/** A submodule's address may be relative to that of its parent, taken as a folder. */
export function submoduleAddress(parent: GitAddress, text: string): GitAddress {
  const [steps] = /^(\.\.?\/)+/.exec(text) ?? [];
  if (!steps) return parseGitAddress(text);
  let base = parent.url.replace(/(?<!\/)\/+$/, '');
  for (const _ of steps.matchAll(/\.\./g)) base = base.replace(/(\/|(?<=:))[^/:]*$/, '');
  return parseGitAddress(`${base}${base.endsWith(':') ? '' : '/'}${text.slice(steps.length)}`);
}

export function isSameHost(a: GitAddress, b: GitAddress): boolean {
  const upgraded = a.protocol === 'http' && b.protocol === 'https' && a.port === '';
  return a.host === b.host && a.port === b.port && (a.protocol === b.protocol || upgraded);
}
