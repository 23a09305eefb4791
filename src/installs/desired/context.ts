// What it takes to turn the spec of an App, a PackageInstall or a Release into its desired state, and what comes of it.

import { type AppLike, type HelmRepository, keyedData, type Package, type PackageInstall } from '../../api/index.ts';
import type { Json } from '../../base/index.ts';
import { builtin, type ObjectName, type ResourceType } from '../../kube/index.ts';
import type { Resource } from '../../manifest/index.ts';
import type { Mask } from '../../mask/index.ts';
import type { ClusterFacts, ClusterReader, ProgramLimits, RenderJobs } from '../../render/index.ts';
import type { Resolved, SourceContext } from '../../sources/index.ts';
import type { Site } from '../objects/site.ts';
import type { DesiredState } from '../plan/desired-state.ts';
import type { ManagerSettings } from './manager-settings.ts';

export interface InputReader {
  /** Reads a Secret or a ConfigMap that a spec refers to. Undefined if it does not exist. */
  read(type: ResourceType, name: ObjectName): Promise<Resource | undefined>;
}

/** Reads a Release's login, and what says where that may go. */
export interface LoginReader extends InputReader {
  /** None where they may not be read. */
  helmRepositoriesIn(namespace: string): Promise<HelmRepository[]> | HelmRepository[];
}

/** How one run fetches and renders. */
export interface RenderRun {
  sources: SourceContext;
  /** By default, templates run on the calling thread. */
  jobs?: RenderJobs;
  limits?: Partial<ProgramLimits>;
  /** Wraps each download, so that the caller can let other work go on meanwhile. */
  aside?<Result>(download: () => Promise<Result>): Promise<Result>;
  onProgress?(progress: RenderProgress): void;
}

export type RenderProgress =
  | { type: 'step'; step: 'fetch' | 'template' }
  | { type: 'fetched'; resolved: readonly Resolved[] }
  /** Not reported where an earlier render is used again. */
  | { type: 'rendering' }
  | { type: 'rendered'; warnings: readonly string[] };

/** The controller makes one from its watches, and every other caller with `userContext`. */
export interface SpecContext extends RenderRun, LoginReader {
  /** The cluster that the install deploys to, and its record there. */
  site: Site;
  settings: Pick<ManagerSettings, 'ceilings' | 'deployRawOptions'>;
}

export interface AppContext extends SpecContext {
  cluster: ClusterFacts;
  /** Answers a chart's `lookup`, as the App's own identity. */
  lookups: ClusterReader;
  originOf(app: AppLike): PackageOrigin | Promise<PackageOrigin>;
  /** Throws if the values do not fit the Package's schema. */
  checkValues(values: Json, spec: Package['spec']): Promise<void> | void;
  /** A local folder that stands in for all that `spec.fetch` gives. */
  folder?: string;
}

/** What an App may have been made from. Both parts are empty for an App that someone wrote by hand. */
export interface PackageOrigin {
  /** The PackageInstall of the App's name. */
  install?: PackageInstall;
  /** Every Package that the App or that install names: those of its namespace first, then the global ones. */
  packages: readonly Package[];
}

/** A spec whose sources and values have been read. */
export interface ResolvedSpec<State extends DesiredState = DesiredState> {
  /** Changes with the spec's generation, its sources and its values. It reveals nothing of a Secret. */
  id: string;
  /** The secrets that went into it, for later runs that deploy it again. */
  mask: Mask;
  /** Built anew on each call, so that the controller holds no parsed objects between deploys. */
  desiredState(): State;
}

/** Sources that read their Secrets and ConfigMaps from one namespace. */
export function sourcesIn(namespace: string, sources: SourceContext, reader: InputReader): SourceContext {
  return {
    ...sources,
    readSecret: async (name) => keyedData(await reader.read(builtin.secret, { namespace, name })),
    readConfigMap: async (name) => keyedData(await reader.read(builtin.configMap, { namespace, name })),
  };
}
