import type { LiveObject, Resource } from '../manifest/index.ts';
import type { StatusPromise } from './custom/definition.ts';

/** When a storage class binds a claim. `missing`: there is no such class. `unknown`: it cannot be found out. */
export type Binding = 'at-once' | 'with-first-pod' | 'missing' | 'unknown';

export function bindingOfClass({ volumeBindingMode }: Resource): Binding {
  return volumeBindingMode === 'WaitForFirstConsumer' ? 'with-first-pod' : 'at-once';
}

/** What an object alone does not tell of its health. It is asked only where the verdict depends on the answer. */
export interface ClusterFacts {
  /** What the CRD of a custom resource says that its status will hold. Undefined for plain data. */
  promiseOf(object: LiveObject): Promise<StatusPromise | undefined>;
  bindingOf(claim: LiveObject, className: string): Promise<Binding>;
}
