import type { KubeClient, ObjectName, ResourceType } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';

/** Each state of one object, the present one first: undefined while there is none. It ends when the signal aborts. */
export async function* watchObject(
  client: KubeClient,
  type: ResourceType,
  { namespace, name }: ObjectName,
  { signal, onInterrupted }: { signal: AbortSignal; onInterrupted?(cause: string): void },
): AsyncGenerator<LiveObject | undefined> {
  for await (const event of client.watch(type, { namespace, fieldSelector: `metadata.name=${name}`, signal })) {
    if (event.type === 'interrupted') onInterrupted?.(event.cause);
    else {
      const present = event.type === 'listed' ? event.objects : event.type === 'changed' ? [event.object] : [];
      yield present.find(({ metadata }) => metadata.name === name);
    }
  }
}
