import type { Release } from '../../api/index.ts';
import { readPullSecret } from '../../installs/index.ts';
import type { SourceContext } from '../../sources/index.ts';
import { cloudIdentityFor, tenantSources } from '../pipeline/index.ts';
import type { Run, Runtime } from '../runtime/index.ts';

/** Whoever may write a cluster-scoped Release manages the cluster, and may fetch with the controller's own identity. */
export function sourcesFor(runtime: Runtime, release: Release, run: Run): SourceContext {
  const { chart, plainHTTP } = release.spec.forProvider;
  const home = release.metadata.namespace;
  const sources = tenantSources(runtime, run, home ?? chart.configMapRef?.namespace ?? '');
  return {
    ...sources,
    ambientCredentials: home === undefined,
    cloudIdentity: cloudIdentityFor(runtime, run, home),
    network: { ...sources.network, plainHttpRegistries: plainHTTP },
    readSecret: (name) => readPullSecret(name, chart.pullSecretRef?.namespace || home, home, run),
  };
}
