import type { ClaimRoom, TreeFacts } from './cache/cache.ts';
import type { Resolution } from './source.ts';

/** A source whose version is settled and which the caller has been shown to have access to. */
export interface Located extends Resolution {
  /** The source, for messages. */
  what: string;
  /** The files' name in the cache, where that is not `contentId`. */
  treeId?: string;
  /** Files that `fill` leaves out. */
  secretFiles?: ReadonlyMap<string, Uint8Array>;
  /** Writes the files into a new folder. */
  fill(folder: string, claimRoom?: ClaimRoom): Promise<TreeFacts>;
}
