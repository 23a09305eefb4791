import type { Failure } from '../../api/index.ts';
import type { Draft, DraftRequest } from '../../installs/index.ts';
import type { StoredValues, ValuesModel } from '../values/index.ts';
import type { DeployContext, Installed } from './wire.ts';

/** What the form is opened on: a package or a chart to install, or an install to upgrade. */
export interface Installable extends Pick<DeployContext, 'package' | 'versions' | 'direct'> {
  installed?: Omit<Installed, 'values' | 'hasHiddenValues'>;
  /** Never sent as they are, but on a reveal. */
  stored?: StoredValues;
  choose(constraint: string): Promise<ChosenVersion>;
  /** Writes nothing. `direct` asks for a package to be deployed with the user's own rights. */
  draft(request: DraftRequest & { direct?: boolean }, version: string): Promise<Draft>;
}

/** The version that a constraint comes to, and what is known of its values. */
export interface ChosenVersion {
  version: string;
  /** That of a chart which cannot be read has no defaults and no schema. */
  model: ValuesModel;
  unreadable?: Failure;
}
