/** A program as its makers publish it. */
export interface Release {
  version: string;
  url: string;
  /** A SHA-256 digest alone, or lines of a digest and a file name. */
  digestsUrl: string;
  /** The program's path in the download, where that is a tar archive. */
  member?: string;
}

const architectures: Record<string, string> = { x64: 'amd64', arm64: 'arm64', ppc64: 'ppc64le', s390x: 's390x' };

export const defaultKubernetes = { minor: '1.34', patch: 3 };

/** Kubernetes publishes its servers for Linux only. Another minor version than the default stands for its first release. */
export function releaseOf(name: string, kubernetes: string, platform: string = process.platform): Release | undefined {
  const architecture = architectures[process.arch];
  if (platform !== 'linux' || !architecture) return undefined;
  if (name !== 'etcd') {
    const [major, minor, patch = kubernetes === defaultKubernetes.minor ? defaultKubernetes.patch : 0] =
      kubernetes.split('.');
    const version = `v${major}.${minor}.${patch}`;
    const url = `https://dl.k8s.io/release/${version}/bin/linux/${architecture}/${name}`;
    return { version, url, digestsUrl: `${url}.sha256` };
  }
  const version = 'v3.6.5';
  const folder = `https://github.com/etcd-io/etcd/releases/download/${version}`;
  const archive = `etcd-${version}-linux-${architecture}`;
  return { version, url: `${folder}/${archive}.tar.gz`, digestsUrl: `${folder}/SHA256SUMS`, member: `${archive}/etcd` };
}
