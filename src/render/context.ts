import type { SourceContext } from '../sources/index.ts';
import type { RepositoryAccess } from './chart/dependencies.ts';
import type { ClusterReader, ClusterReply } from './chart/relay.ts';
import type { RenderJobs } from './jobs.ts';

/** The release of kapp-controller whose App this pipeline reads, for packages that ask or constrain it. */
export const kappControllerVersion = '0.54.0';

export type AppMetadata = {
  name: string;
  namespace: string;
  uid?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
};

export type ServedApis = {
  /** `v1`, `apps/v1`. */
  groupVersions: string[];
  /** `apps/v1/Deployment`, as charts ask for them. */
  kinds: string[];
};

/** What a render may ask about the cluster. Each is called only when a step needs the answer. */
export interface ClusterFacts {
  /** As the server gives it: `v1.34.3-eks-1`. */
  version(): Promise<string>;
  apis(): Promise<ServedApis>;
}

/** What a chart's `lookup` sees. */
export interface Lookups {
  read: ClusterReader;
  /** A reply without what the app itself has made. Only a change to the rest is a reason to render again. */
  foreignPart?(reply: ClusterReply): Promise<ClusterReply>;
}

/** What an outside program may take, on each run. */
export interface ProgramLimits {
  timeoutMs: number;
  maxOutputBytes: number;
}

/** Everything beyond the fetched files that a render can reach. */
export interface RenderContext {
  app: AppMetadata;
  /**
   * Gives the Secrets, ConfigMaps, registries and the signal. With `tenantGuard`, no step reads outside its root,
   * sees this process's environment, or makes a request of its own.
   */
  sources: SourceContext;
  cluster: ClusterFacts;
  /** Without these, `lookup` finds nothing. */
  lookups?: Lookups;
  /** The logins and aliases for a chart's dependencies. Without them, only a public URL can be reached. */
  repositories?: RepositoryAccess;
  /** Runs the costly parts of a render elsewhere, such as in a worker. By default they run on this thread. */
  jobs?: Partial<RenderJobs>;
  limits?: Partial<ProgramLimits>;
}
