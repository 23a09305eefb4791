import type { Package, PackageRef } from '../api/index.ts';
import { annotations } from '../api/index.ts';
import { StrakeError } from '../base/index.ts';
import { kappControllerVersion } from '../render/index.ts';
import { compareVersions, parseConstraints, parseLooseVersion, parseVersion, selectVersion } from '../sources/index.ts';

export interface PackageQuery {
  packageRef: PackageRef | undefined;
  /** The install's, which can switch off a Package's own constraints. */
  annotations?: Record<string, string>;
  /** Of the cluster that it would go to. Asked only if a candidate constrains it. */
  kubernetesVersion(): Promise<string>;
}

const versionsShown = 10;

/** The highest of one package's versions that fits. When none does, the error says what stood in each one's way. */
export async function choosePackage(versions: readonly Package[], request: PackageQuery): Promise<Package> {
  const { refName, versionSelection } = requireRef(request.packageRef);
  const { constraints = '' } = versionSelection;
  // Whoever names one prerelease exactly has opted in.
  const prereleases = versionSelection.prereleases ?? (parseVersion(constraints.trim()) ? {} : undefined);
  const candidates = new Map(versions.map((one) => [one.spec.version, one]));
  const obstacles: string[] = [];
  for (;;) {
    const candidate = candidates.get(selectVersion(candidates.keys(), { constraints, prereleases }) ?? '');
    if (!candidate) break;
    const obstacle = await obstacleTo(candidate, request);
    if (!obstacle) return candidate;
    obstacles.push(`${candidate.spec.version} ${obstacle}`);
    candidates.delete(candidate.spec.version);
  }

  if (versions.length === 0) {
    throw new StrakeError(`Package ${refName} not found`, {
      code: 'not-found',
      waysOn: ['strake package available list shows what is on offer', 'add a repository that has it'],
    });
  }
  const prerelease = selectVersion(candidates.keys(), { constraints, prereleases: {} });
  const offered = versions.slice(0, versionsShown).map(({ spec }) => spec.version);
  // kctrl knows this failure by its first words.
  throw new StrakeError(`Expected to find at least one version of ${refName} that fits '${constraints}'`, {
    code: 'not-found',
    details: [
      `on offer: ${offered.join(', ')}${versions.length > versionsShown ? ', …' : ''}`,
      ...obstacles.slice(0, versionsShown),
    ],
    waysOn: [
      ...(prerelease ? [`add "prereleases: {}" to the versionSelection to admit ${prerelease}`] : []),
      obstacles.length > 0
        ? `annotate the install with ${annotations.ignoreKubernetesVersion} or ${annotations.ignoreControllerVersion}`
        : 'change the constraints',
    ],
  });
}

export function requireRef({ refName, versionSelection }: PackageRef = {}): Required<PackageRef> {
  if (refName && versionSelection) return { refName, versionSelection };
  throw new StrakeError(`spec.packageRef.${refName ? 'versionSelection' : 'refName'} is missing`, {
    code: 'invalid',
    waysOn: ['write packageRef: {refName: web.example.com, versionSelection: {constraints: 1.2.3}}'],
  });
}

async function obstacleTo({ spec }: Package, request: PackageQuery): Promise<string | undefined> {
  const needs = [
    {
      what: 'Kubernetes',
      constraints: spec.kubernetesVersionSelection?.constraints,
      waiver: annotations.ignoreKubernetesVersion,
      actual: request.kubernetesVersion,
    },
    {
      what: 'kapp-controller',
      constraints: spec.kappControllerVersionSelection?.constraints,
      waiver: annotations.ignoreControllerVersion,
      actual: async () => kappControllerVersion,
    },
  ];
  for (const { what, constraints, waiver, actual } of needs) {
    if (!constraints || request.annotations?.[waiver] !== undefined) continue;
    // A provider's suffix, as in v1.34.3-eks-1, does not make a prerelease.
    const release = (await actual()).replace(/^v|[-+].*/g, '');
    const version = parseLooseVersion(release);
    try {
      if (!version || !parseConstraints(constraints)(version)) return `needs ${what} ${constraints}, not ${release}`;
    } catch (error) {
      if (!(error instanceof StrakeError)) throw error;
      return `has a constraint on ${what} that cannot be read: ${error.message}`;
    }
  }
  return undefined;
}

export function isLowerVersion(version: string, other: string): boolean {
  const [a, b] = [parseVersion(version), parseVersion(other)];
  return a !== undefined && b !== undefined && compareVersions(a, b) < 0;
}
