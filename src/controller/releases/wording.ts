import { type Rewording, reworded } from '../installation/index.ts';

const rewordings: Rewording[] = [
  [/--existing adopt|--take-ownership/, 'spec.forProvider.takeOwnership'],
  [/--skip-crds/, 'spec.forProvider.skipCRDs'],
  [/--wait-timeout/, 'spec.forProvider.waitTimeout'],
  [/^.*--(adopt-from|map-ns).*/, ''],
  [/^sign in again.*/, "check the service account, or the provider config's credentials"],
];

/** Undefined for a way on that a Release does not have. */
export function inReleaseTerms(wayOn: string): string | undefined {
  return reworded(wayOn, rewordings) || undefined;
}
