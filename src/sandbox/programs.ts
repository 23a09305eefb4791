import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { findProgram, isExecutable, StrakeError } from '../base/index.ts';
import { findConda, findInstalled, type InstallOptions, installFromConda, programsFolder } from './conda.ts';
import { defaultKubernetes, releaseOf } from './releases.ts';

export type ProgramName = 'etcd' | 'kube-apiserver' | 'kube-controller-manager' | 'kube-scheduler';

const anotherCluster = 'use any other cluster instead: run `kind create cluster`, and Strake finds it as kubectl does';

export interface ControlPlaneOptions extends InstallOptions {
  /** Such as `1.29` or `1.29.4`. Without it, the programs that the machine has are used, whatever their version. */
  kubernetesVersion?: string;
}

/** Whether a version as Kubernetes prints it, such as `v1.29.4`, is the wanted one or one of its patches. */
export function isVersion(actual: string, wanted: string): boolean {
  return `${/\d+\.\d+\.\d+/.exec(actual)}.`.startsWith(`${wanted}.`);
}

/** The paths of the control plane's programs, installing into the cache those that are missing. */
export async function findControlPlane(options: ControlPlaneOptions = {}): Promise<Record<ProgramName, string>> {
  // One after another: a single package brings three of them.
  return {
    etcd: await locate('etcd', { ...options, kubernetesVersion: undefined }),
    'kube-apiserver': await locate('kube-apiserver', options),
    'kube-controller-manager': await locate('kube-controller-manager', options),
    'kube-scheduler': await locate('kube-scheduler', options),
  };
}

async function locate(name: ProgramName, options: ControlPlaneOptions): Promise<string> {
  const { env = process.env, kubernetesVersion = defaultKubernetes.minor } = options;
  const request = { ...options, from: name === 'etcd' ? name : `kubernetes-server=${kubernetesVersion}` };
  const found = (await findOnMachine(name, options)) ?? findInstalled(name, request);
  if (found) return found;

  const release = releaseOf(name, kubernetesVersion);
  const downloaded = join(programsFolder(env), `${name}-${release?.version}`, name);
  if (isExecutable(downloaded)) return downloaded;

  const installer = process.platform === 'win32' ? undefined : findConda(env);
  let details: readonly string[] = [];
  try {
    if (installer) return await installFromConda(installer, name, request);
  } catch (error) {
    if (!(error instanceof StrakeError && error.code === 'missing-program')) throw error;
    details = [error.message, ...error.details];
    options.onProgress?.(error.message);
  }
  if (!release) {
    throw new StrakeError(
      `the sandbox needs ${name}, and found no build of it for ${process.platform}/${process.arch}`,
      {
        code: 'missing-program',
        details,
        waysOn: [anotherCluster, `put ${name} on PATH or in KUBEBUILDER_ASSETS`],
      },
    );
  }
  await (await import('./download.ts')).downloadRelease(release, downloaded, options);
  return downloaded;
}

async function findOnMachine(name: ProgramName, options: ControlPlaneOptions): Promise<string | undefined> {
  const { env = process.env, kubernetesVersion, signal } = options;
  for (const path of [findProgram(name, { PATH: env.KUBEBUILDER_ASSETS }), findProgram(name, env)]) {
    if (!path) continue;
    if (!kubernetesVersion) return path;
    const answer = await promisify(execFile)(path, ['--version'], { signal }).catch(() => signal?.throwIfAborted());
    if (answer && isVersion(answer.stdout, kubernetesVersion)) return path;
  }
  return undefined;
}
