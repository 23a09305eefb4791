import { type JsonObject, StrakeError } from '../../base/index.ts';
import { hasStatus, type KubeClient, type ResourceType } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import { runRequest } from './controls.ts';
import { fieldManager } from './target.ts';

/** Sets a whole spec, nulls included, and asks for a run. A status written meanwhile is no conflict; another spec is. */
export async function replaceSpec(
  client: KubeClient,
  type: ResourceType,
  { metadata }: LiveObject,
  spec: JsonObject,
  signal: AbortSignal,
  annotations: Record<string, string> = {},
): Promise<void> {
  const body: JsonObject[] = [
    { op: 'test', path: '/metadata/generation', value: metadata.generation },
    ...(metadata.annotations ? [] : [{ op: 'add', path: '/metadata/annotations', value: {} }]),
    ...Object.entries({ ...annotations, ...runRequest() }).map(([key, value]) => ({
      op: 'add',
      path: `/metadata/annotations/${key.replace('/', '~1')}`,
      value,
    })),
    { op: 'add', path: '/spec', value: spec },
  ];
  await client.patch(type, metadata, { format: 'json', body }, { fieldManager, signal }).catch(async (error) => {
    const now = hasStatus(error, 422) && (await client.get(type, metadata, { metadataOnly: true, signal }));
    if (!now || now.metadata.generation === metadata.generation) throw error;
    throw new StrakeError(`someone else has just changed ${metadata.name}`, {
      code: 'conflict',
      waysOn: ['try again'],
    });
  });
}
