import type { Failure } from '../../api/index.ts';
import type { Draft, DraftRequest } from '../../installs/index.ts';
import type { ValuesModel } from '../values/index.ts';
import type { DeployContext } from './wire.ts';

/** What the form is opened on: a package or a chart to install, or an install to upgrade. */
export interface Installable extends Pick<DeployContext, 'package' | 'versions' | 'installed' | 'direct'> {
  choose(constraint: string): Promise<ChosenVersion>;
  /** Writes nothing. `direct` asks for a package to be deployed with the user's own rights. */
  draft(request: DraftRequest & { direct?: boolean }, version: string): Promise<Draft>;
}

/** The version that a constraint comes to, and what is known of its values. */
export interface ChosenVersion {
  version: string;
  /** Absent where the values are no plain data, or the package cannot be read. They are then stored as they are. */
  model?: ValuesModel;
  unreadable?: Failure;
}
