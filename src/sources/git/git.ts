import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type ErrorCode, inTurn, Slots, StrakeError } from '../../base/index.ts';
import { readAll } from '../chunks.ts';
import type { SourceContext } from '../context.ts';
import { discard, send } from '../net/http.ts';
import { type ProgramOptions, runProgram } from '../program.ts';
import { isSameHost, parseGitAddress } from './address.ts';
import { followsOwnRedirects, type GitRemote, remoteEnvironment } from './environment.ts';

/** A repository of a million refs lists about this much. */
const maxListingBytes = 128 * 1024 ** 2;

export async function readText(stdout: AsyncIterable<Buffer>): Promise<string> {
  return (await readAll(stdout, "git's output", maxListingBytes)).toString();
}

/** Bounds how many tenants' git processes run at once. They mostly wait for a server, and take little memory. */
const slots = /* @__PURE__ */ new Slots(64, 1 / 2);

/** A tenant's git takes turns and has a limit of memory. What a download costs is not charged to the app's budget. */
export function runGit<Output>(
  args: readonly string[],
  options: Omit<ProgramOptions, 'signal'>,
  { tenant, signal }: SourceContext,
  read: (stdout: AsyncIterable<Buffer>) => Promise<Output>,
) {
  if (!tenant) return runProgram('git', args, { ...options, signal }, read);
  // In a group of its own, so that its helpers end with it.
  const supervised = { ...options, detached: true, job: { name: 'git', tenant: tenant.id }, signal };
  return inTurn(slots, { name: 'git', tenant, signal }, () => runProgram('git', args, supervised, read));
}

/** Runs a command that talks to a remote. `args` is given the address to use; the result says where that was. */
export async function gitRemotely(
  remote: GitRemote,
  args: (url: string) => string[],
  input?: string,
): Promise<{ output: string; remote: GitRemote }> {
  const { cache } = remote.context;
  const run = (at: GitRemote) =>
    cache.withScratch(async (scratch) => {
      await mkdir(scratch, { mode: 0o700 });
      // The ceiling keeps git from reading the settings of a repository that happens to hold the cache.
      const env = { ...(await remoteEnvironment(at, scratch)), GIT_CEILING_DIRECTORIES: dirname(scratch) };
      const options = { env, cwd: scratch, input, detached: !at.context.ambientCredentials };
      return runGit(args(at.address.url), options, at.context, readText);
    });
  const first = await run(remote);
  const moved = first.ok || !/returned error: 30\d/.test(first.stderr) ? undefined : await followRedirect(remote);
  const { ok, output, stderr } = moved ? await run(moved) : first;
  if (!ok) throw gitFailure(remote.address.url, stderr);
  return { output, remote: moved ?? remote };
}

/** Finds where a repository has moved with Strake's own client, which guards each hop. Credentials stay behind. */
async function followRedirect(remote: GitRemote): Promise<GitRemote | undefined> {
  if (followsOwnRedirects(remote)) return undefined;
  const { address, authorization, context } = remote;
  const url = new URL(`${address.url.replace(/(?<!\/)\/+$/, '')}/info/refs?service=git-upload-pack`);
  const reply = await send(
    { url, headers: { 'git-protocol': 'version=2' }, credentials: authorization ? { authorization } : {} },
    context,
  );
  discard(reply);
  const [, home] = /^(.*)\/info\/refs(\?|$)/.exec(reply.url.href) ?? [];
  if (!home) return undefined;
  const moved = parseGitAddress(home);
  return { ...remote, address: moved, authorization: isSameHost(address, moved) ? authorization : undefined };
}

/** Git says why only in words, which `LC_ALL` keeps English. */
const causes: [RegExp, ErrorCode, string][] = [
  [
    /Host key verification failed/,
    'unverified',
    "put the server's key into the known hosts, or ssh-knownhosts in the source's Secret; ssh-keyscan prints it",
  ],
  [/certificate/i, 'unverified', "give the server's CA, as ca.crt in the source's Secret"],
  [
    /Authentication failed|could not read (Username|Password)|Permission denied|returned error: 401/,
    'unauthorized',
    "check the credentials, which come from the source's secretRef",
  ],
  [/returned error: 403/, 'forbidden', "check the credentials' rights on the repository"],
  [
    /not found|does not appear to be a git repository|not our ref|couldn't find remote ref/,
    'not-found',
    'check the address and the ref',
  ],
];

export function gitFailure(what: string, stderr: string): StrakeError {
  const [, code = 'unavailable', way] = causes.find(([pattern]) => pattern.test(stderr)) ?? [];
  const lines = stderr
    .replace(/\/\/[^/\s]*:[^/\s]*@/g, '//')
    .split(/[\r\n]+/)
    .filter(Boolean);
  return new StrakeError(`git cannot fetch from ${what}`, { code, details: lines.slice(-6), waysOn: way ? [way] : [] });
}
