import { asText, type ErrorDetail, nearest, objectAt, objectsAt, StrakeError, stringAt } from '../../base/index.ts';
import { apiVersionOf, type Discovery, type ResourceType } from '../../kube/index.ts';
import {
  type GroupKind,
  groupKindOf,
  identityOf,
  type Manifest,
  type Resource,
  splitApiVersion,
} from '../../manifest/index.ts';
import { isCrd, kindDefinedBy } from '../kinds.ts';
import { findRemoval } from './removed-apis.ts';

/** No CRD is known for a kind. Another app may be about to bring one. */
export class UnknownKindError extends StrakeError {
  readonly kind: string;

  constructor(kind: string, message: string, detail: ErrorDetail) {
    super(message, detail);
    this.kind = kind;
  }
}

/** The kinds that a deploy can use: what the server serves now, and what the app's own and upcoming CRDs will add. */
export class Types {
  readonly discovery: Discovery;
  readonly #crds = new Map<string, Resource>();

  constructor(discovery: Discovery, manifests: readonly Manifest[], upcoming: readonly Resource[] = []) {
    this.discovery = discovery;
    for (const resource of [...upcoming, ...manifests.map((manifest) => manifest.resource)]) {
      if (isCrd(identityOf(resource))) this.#crds.set(groupKindOf(kindDefinedBy(resource)), resource);
    }
  }

  /** The CRD that is about to be written for a kind. */
  crdOf(groupKind: GroupKind): Resource | undefined {
    return this.#crds.get(groupKindOf(groupKind));
  }

  /** The type to write a resource through. */
  find({ apiVersion, kind }: Resource): ResourceType | undefined {
    const { group, version } = splitApiVersion(apiVersion);
    const served = this.discovery.find({ group, kind }, version);
    const crd = this.crdOf({ group, kind });
    if (!crd?.spec || servedVersions(crd).length === 0) return served;
    if (!servedVersions(crd).includes(version)) return undefined;
    const plural = stringAt(crd, 'spec', 'names', 'plural') ?? crd.metadata.name?.split('.')[0] ?? '';
    const namespaced = stringAt(crd, 'spec', 'scope') !== 'Cluster';
    const defined = objectsAt(crd, 'spec', 'versions').find(({ name }) => name === version);
    const plainStatus = !objectAt(defined, 'subresources', 'status');
    return { ...(served ?? { group, version, kind, plural, namespaced, verbs: [] }), plainStatus };
  }

  /** Why `find` finds nothing, and what would help. */
  unknown({ resource: { apiVersion, kind }, origin }: Manifest): StrakeError {
    const fail = (field: string, message: string, wayOn: string, code: 'invalid' | 'unavailable' = 'invalid') =>
      new StrakeError(message, { code, at: origin.at([field]), waysOn: [wayOn] });
    const { group } = splitApiVersion(apiVersion);
    if (this.discovery.unavailable.includes(apiVersion)) {
      const wayOn = 'kubectl get apiservices shows which service is down';
      return fail(
        'apiVersion',
        `${kind} needs ${apiVersion}, which is registered but does not answer`,
        wayOn,
        'unavailable',
      );
    }
    const crd = this.crdOf({ group, kind });
    if (crd) {
      return fail(
        'apiVersion',
        `the app's CRD for ${kind} does not serve ${apiVersion}`,
        `use ${servedVersions(crd).join(' or ')}`,
      );
    }
    const removal = findRemoval(apiVersion, kind);
    const current = this.discovery.find({ group: removal?.movedTo ?? group, kind });
    const fate = removal ? `was removed in Kubernetes ${removal.in}` : 'is not served by this cluster';
    if (current) {
      const replacement = apiVersionOf(current);
      return fail(
        'apiVersion',
        `${apiVersion} ${kind} ${fate}; ${replacement} replaces it`,
        `change it to ${replacement}`,
      );
    }
    if (removal && kind === 'PodSecurityPolicy') {
      return fail(
        'kind',
        `${apiVersion} ${kind} ${fate}, and no version replaces it`,
        'use Pod Security admission instead',
      );
    }
    const known = [...this.discovery.types, ...[...this.#crds.values()].map(kindDefinedBy)];
    const elsewhere = this.discovery.types.find((type) => type.kind === kind);
    const meant = nearest(
      kind,
      known.filter((type) => type.group === group).map((type) => type.kind),
    );
    const guess = meant ?? (elsewhere && `apiVersion ${apiVersionOf(elsewhere)}`);
    const wayOn = guess ? `did you mean ${guess}?` : `install the CRD for ${kind} first, or add it to this app`;
    const detail = { code: 'invalid' as const, at: origin.at(['kind']), waysOn: [wayOn] };
    return new UnknownKindError(kind, `the cluster knows no kind ${kind} in ${apiVersion}`, detail);
  }
}

function servedVersions(crd: Resource): string[] {
  const served = objectsAt(crd, 'spec', 'versions').filter((version) => version.served !== false);
  return served.map(({ name }) => asText(name));
}
