// Runs a container of a Deployment from the image's file system, under the restrictions that a kubelet would set.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { inject } from 'vitest';
import type { Cluster } from '../support/cluster.ts';
import { writeFiles } from '../support/files.ts';
import { fromBase64, readKubeconfig } from '../support/kubeconfig.ts';

/** As OpenShift picks them: a UID that no passwd file has, in the group 0. */
export const uid = 1000680000;

const entrypoint = JSON.parse(/^ENTRYPOINT (.*)/m.exec(readFileSync('Dockerfile', 'utf8'))[1]);

/** The mounts end with the process's own mount namespace. */
const enter = `set -e
root=$1 account=$2 volume=$3 size=$4; shift 4
mount --bind "$root" "$root"
mount -t proc proc "$root/proc"
mount --rbind /dev "$root/dev"
mount -t tmpfs -o "mode=777,size=$size" volume "$root$volume"
mount -t tmpfs -o mode=755 run "$root/run"
install -D --mode=644 -t "$root/run/secrets/kubernetes.io/serviceaccount" "$account"/*
mount -o remount,ro "$root/run"
mount -o remount,bind,ro "$root"
exec chroot "$root" setpriv --reuid=${uid} --regid=0 --clear-groups --no-new-privs --bounding-set=-all "$@"`;

/** `system` is the cluster as seen from the Deployment's namespace. */
export async function podOf(image: string, system: Cluster, deployment: string) {
  const { serviceAccountName, containers } = (await system.get('Deployment', deployment)).spec.template.spec;
  const [{ args, env, resources, volumeMounts }] = containers;
  const { cluster } = readKubeconfig(system.kubeconfig);
  const account = writeFiles(join(dirname(inject('strakeBin')), deployment), {
    token: await system.tokenFor(serviceAccountName),
    'ca.crt': fromBase64(cluster['certificate-authority-data']),
    namespace: system.namespace,
  });
  const megabytesOf = (resource: string) =>
    Number.parseInt(resources.limits[resource.replace('limits.', '')], 10) * 1024;
  const ownEnv = env
    .filter(({ valueFrom }) => !valueFrom?.secretKeyRef)
    .map(({ name, value, valueFrom }) => [name, value ?? megabytesOf(valueFrom.resourceFieldRef.resource)]);
  const { hostname, port } = new URL(cluster.server);
  const environment = {
    PATH: '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin',
    KUBERNETES_SERVICE_HOST: hostname,
    KUBERNETES_SERVICE_PORT: port,
    AWS_EC2_METADATA_DISABLED: 'true',
    METADATA_SERVER_DETECTION: 'none',
    ...Object.fromEntries(ownEnv),
  };
  const [{ mountPath }] = volumeMounts;
  mkdirSync(join(image, mountPath), { recursive: true });
  const script = ['sh', '-c', enter, 'sh', image, account, mountPath, `${megabytesOf('ephemeral-storage')}m`];
  const unshare = ['--mount', '--pid', '--kill-child', ...script];

  return {
    /** The output of a shell command in such a container. */
    run: (line: string) =>
      execFileSync('unshare', [...unshare, 'sh', '-c', line], { env: environment, encoding: 'utf8' }),

    /** `overrides` follow the container's own arguments, to keep it on loopback and on a free port. */
    start(overrides: string[]) {
      const child = spawn('unshare', [...unshare, ...entrypoint, ...args, ...overrides], { env: environment });
      system.onClose(() => child.kill('SIGKILL'));
      const ended = once(child, 'exit');
      let output = '';
      for (const stream of [child.stdout, child.stderr]) {
        stream.on('data', (text) => {
          output += text;
        });
      }
      return {
        output: () => output,
        /** Sends SIGTERM to the container's first process, and gives its exit code. */
        async terminate() {
          process.kill(Number(execFileSync('pgrep', ['-P', String(child.pid)])));
          return (await ended)[0];
        },
      };
    },
  };
}
