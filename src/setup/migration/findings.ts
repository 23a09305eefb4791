import { failureOf } from '../../api/index.ts';
import { StrakeError, type Wording } from '../../base/index.ts';
import type { ObjectDiff } from '../../deploy/index.ts';

export interface Finding {
  /** It stops the move, unless that is forced. */
  blocks: boolean;
  topic: 'restart' | 'deletion' | 'hooks' | 'conflict' | 'rights' | 'schema' | 'failure' | 'difference' | 'setup';
  message: string;
  details?: readonly string[];
  waysOn?: readonly string[];
}

/** What a dry run has to say of one install, or of the old controller itself. */
export interface Assessment {
  subject: string;
  /** How many of its objects would be taken as they are. */
  unchanged?: number;
  changes?: Pick<ObjectDiff, 'key' | 'action' | 'replaces'>[];
  /** Those changes field by field, with what comes from Secrets masked. */
  diff?: string;
  findings: Finding[];
}

/** One install's failure is a finding, and the dry run goes on. */
export function findingOf(error: unknown, wording?: Wording): Finding {
  if (!(error instanceof StrakeError) || error.code === 'canceled') throw error;
  const { code, message, details, waysOn = [] } = failureOf(error, wording);
  const topic = code === 'exists' ? 'conflict' : code === 'forbidden' ? 'rights' : 'failure';
  return { blocks: true, topic, message, details, waysOn };
}
