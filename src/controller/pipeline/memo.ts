import { hasFields, isText, listOf } from '../../base/index.ts';
import type { Resource } from '../../manifest/index.ts';
import { type Fingerprint, isFingerprint } from '../../render/index.ts';
import type { Resolved } from '../../sources/index.ts';

/** What is stored with a revision, so that another process can tell whether to render again. */
export type RenderMemo = {
  fingerprint: Fingerprint;
  /** The names of the inputs that were empty. */
  empty: string[];
  warnings: string[];
  /** Of the settings that made the stored resources out of the render. */
  placement: string;
};

/** What an object has deployed last. */
export interface Deployed {
  /** Undefined where no history is kept. */
  revision?: { number: number; resources: Resource[]; memo: RenderMemo | undefined };
  /** Whether it came from these sources, as far as the history's description tells. */
  isFrom(resolved: readonly Resolved[]): boolean;
}

export function isRenderMemo(value: unknown): value is RenderMemo {
  const texts = listOf(isText);
  return hasFields(value, { fingerprint: isFingerprint, empty: texts, warnings: texts, placement: isText });
}
