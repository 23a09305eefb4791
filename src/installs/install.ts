// What every kind of install offers. The kinds are in `kinds/`, and no other code asks which one it has.
import type { PendingUpgrade, RunProgress } from '../api/index.ts';
import type { ErrorCode, StrakeError } from '../base/index.ts';
import type {
  AppRef,
  Change,
  DeletePolicy,
  DeployOptions,
  DeployPolicy,
  RunCallbacks,
  RunResult,
  StoredRecord,
} from '../deploy/index.ts';
import type { ReleasePlan, ReleasePolicy } from '../helm/index.ts';
import type { KubeClient, ResourceType } from '../kube/index.ts';
import type { LiveObject, Resource } from '../manifest/index.ts';
import type { UserOptions } from './desired/as-user.ts';
import type { Holdable } from './objects/controls.ts';
import type { Obstacle } from './objects/outcome.ts';
import type { Deletion, DeletionRequest } from './objects/remove.ts';
import type { AccessPlan } from './packages/access.ts';
import type { Equipped } from './packages/generated.ts';
import type { DesiredState } from './plan/desired-state.ts';
import type { InstallRef, Listing } from './summary.ts';

/** Who asks, in which cluster. Everything is read and written with this client's rights. */
export interface Caller {
  client: KubeClient;
  signal: AbortSignal;
  /** Whether an App's kubeconfig Secret is used to reach its cluster. It is not the caller's own identity. */
  followsKubeconfigs?: boolean;
}

export interface Kind {
  /** What messages call one. */
  noun: string;
  /** Set where the controller runs it, and reports its health: the kind of the record that it writes. */
  recordKind?: 'app' | 'release';
  source: Source;
  /** Undefined if there is none of that name. It throws if the caller may not ask. */
  find(caller: Caller, name: { namespace: string; name: string }): Promise<Install | undefined>;
  /** Set where an account and a Secret of values can be made for it, which outlast it until someone deletes them. */
  equipped?: Equipped['kind'];
  /** Set where an object declares it: what that object, stored or not, is to deploy, and a client for that cluster. */
  desiredStateOf?(
    caller: Caller,
    object: Resource,
    options: UserOptions,
  ): Promise<{ client: KubeClient; desired: DesiredState }>;
}

/** The objects that a list of installs is made from, whether it is read once or watched. */
export interface Source {
  type: ResourceType;
  labels?: Record<string, string>;
  metadataOnly?: boolean;
  /** Narrows these objects to those of one install. */
  select(ref: InstallRef): { labels?: Record<string, string>; fieldSelector?: string };
  listingOf(object: LiveObject): Listing | undefined;
}

/** Where an install's record and objects are. */
export interface Location {
  /** For the cluster that holds them. */
  client: KubeClient;
  /** The name of its record, whether or not there is one. */
  app: AppRef;
  record?: StoredRecord;
  /** Why they are out of the caller's sight. */
  hidden?: string;
}

/** One install as it was when it was found. Its methods act with the rights of whoever found it. */
export interface Install extends Listing, Location {
  caller: Caller;
  /** As messages name it: `App shop/web`. */
  title: string;
  /** Differs once it has been deleted and installed again. */
  uid: string;
  /** The install that writes this one, and would undo any change to it. */
  keptBy?: InstallRef & { title: string };
  /** What writes it is in another cluster, and would undo any change made in this one. */
  isRunFromElsewhere?: boolean;
  /** Present where the controller runs it. */
  controlled?: Controlled;

  describe(): Promise<Description>;
  /** The later wins. Without `reveal`, no Secret is read. */
  values(reveal: boolean): Promise<ValuesSource[]>;
  /** They can hold passwords. */
  notes(): Promise<Notes>;
  /** What a rollback to that revision deploys, for `diffApp`. */
  rollbackOptions(to: number): Promise<DeployOptions>;
  /** Without `to`, to the last revision that succeeded before the present one. The controller is only asked to hold it there. */
  rollBack(request: RollbackRequest): Promise<RunResult>;
  delete(request: DeletionRequest): Promise<Deletion>;
}

/** What only an install has that the controller runs. */
export interface Controlled {
  target: Holdable;
  object: LiveObject & { spec: object };
  /** What keeps the controller from having it as its spec says. */
  obstacle?: Obstacle;
  /** Why a deletion would leave what it deployed running, if its spec says so. */
  keepsResources?: string;
  isPaused: boolean;
  /** What in its spec keeps the controller from deploying, even once a pause has ended. */
  deploysNothing?: string;
  /** Why the caller cannot delete what it deployed in the controller's place. */
  outOfReach?: StrakeError;
  /** How the controller would delete it, and what goes besides the objects that it deployed. */
  foreseeDeletion(): Promise<{ policy: DeletePolicy; own: Change[] }>;
  /** The rights that a service account which Strake made needs for a rollback to that revision. */
  accessFor(revision: number): Promise<AccessPlan | undefined>;
}

export interface RollbackRequest extends RunCallbacks {
  to?: number;
  policy?: DeployPolicy & ReleasePolicy;
  /** Ends a pause together with asking for the hold. A paused install is otherwise rolled back once it is resumed. */
  resume?: boolean;
  onPlan?(plan: ReleasePlan): void;
}

/** Something that is wrong, or is waited for. */
export interface Cause {
  /** The object, as messages name it. */
  resource?: string;
  message: string;
  code?: ErrorCode;
  details?: readonly string[];
  waysOn?: readonly string[];
  /** The container at fault, with its last lines. */
  log?: { namespace: string; pod: string; container: string; lines: string[] };
  /** Something has gone wrong, as opposed to taking its time. */
  faulty: boolean;
}

/** What an install's own object or record says, beyond its summary. */
export interface Description {
  facts: Record<string, string | undefined>;
  /** The one that the controller last deployed. */
  revision?: number;
  failure?: Cause;
  /** What the controller found, for where the objects cannot be read from here. */
  reported?: Cause[];
  progress?: RunProgress;
  pendingUpgrade?: PendingUpgrade;
  connection?: { secret?: { namespace: string; name: string }; vault?: string; keys: string[] };
}

export interface ValuesSource {
  name: string;
  /** It lies in a Secret, and has no text until that is asked for. */
  secret: boolean;
  text?: string;
  /** The spec names it, but a rollback holds the install at other values. */
  isSetAside?: boolean;
}

export interface Notes {
  format: 'markdown' | 'text';
  text?: string;
}
