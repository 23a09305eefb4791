import type { ObjectName, ResourceType } from '../../kube/index.ts';
import type { Resource } from '../../manifest/index.ts';

export interface InputReader {
  /** Reads a Secret or a ConfigMap that an install refers to. */
  read(type: ResourceType, name: ObjectName): Promise<Resource | undefined>;
}
