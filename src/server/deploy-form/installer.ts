import type { Failure } from '../../api/index.ts';
import type { DeployOptions } from '../../deploy/index.ts';
import type { AccessPlan, Preview } from '../../installs/index.ts';
import type { ValuesModel } from '../values/index.ts';
import type { DeployContext, Deployed, DeployWish } from './wire.ts';

/** A package or an install, of either kind, as one user sees it. */
export interface Installer extends Pick<DeployContext, 'package' | 'versions' | 'installed' | 'direct'> {
  resolve(constraint: string): Promise<Resolved>;
  /** Writes nothing. The wish's values are those to store. */
  draft(wish: DeployWish, resolved: Resolved): Promise<Draft>;
}

export interface Resolved {
  version: string;
  /** Absent where the values are no plain data, or the package cannot be read. They are then stored as they are. */
  model?: ValuesModel;
  unreadable?: Failure;
}

/** An install as it would be. */
export interface Draft extends Deployed {
  isNew: boolean;
  /** Absent where it deploys through a kubeconfig or a provider config, or as the user. */
  serviceAccount?: string;
  downgradeFrom?: string;
  warnings: string[];
  /** Asked before anything is written, so that a refusal leaves no account or Secret behind. */
  checkAllowed(): Promise<void>;
  render(): Promise<Rendering>;
  apply(access: AccessPlan | undefined): Promise<void>;
}

export interface Rendering extends Preview {
  /** `manifests` has all that the install may ever write, and these what the next run would. */
  options: DeployOptions;
  warnings: string[];
}

/** A preview is waited for by a person, and held in the server's memory. */
export const renderLimits = { timeoutMs: 60_000 };
