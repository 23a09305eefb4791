// What the fleet's page is sent, besides the installs of all clusters.
import type { DiffLine, InstallRef, ResourceChange } from '../installs/wire.ts';

export interface FleetRef extends InstallRef {
  cluster: string;
}

/** Two installs against each other: `-` lines are the first one's. A part is absent unless both could be read. */
export interface Comparison {
  /** `isEmpty`: neither has values on record. */
  values?: { lines: DiffLine[]; isEmpty: boolean };
  /** `delete` is an object that only the first has, and `create` one that only the second has. */
  objects?: { changes: ResourceChange[]; alike: number };
  /** What could not be read of each and why, or is in doubt. */
  gaps: [first: string[], second: string[]];
}

/** What an install's own source says, for those that no catalog may list. */
export interface SourceCheck {
  /** The install's. */
  id: string;
  /** The version that was in use, and a newer one. */
  present?: string;
  newest?: string;
  /** Why the source gave no answer. */
  reason?: string;
}
