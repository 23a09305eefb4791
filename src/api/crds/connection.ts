import { doc, flag, list, object, type Schema, text } from './schema.ts';

/** A namespaced object can only mean its own namespace, and a cluster-scoped one must name one. */
export function objectRef(namespaced: boolean, more: Record<string, Schema> = {}): Schema {
  return namespaced
    ? object({ name: text, ...more }, ['name'])
    : object({ name: text, namespace: text, ...more }, ['name', 'namespace']);
}

export function connectionFields(namespaced: boolean): Record<string, Schema> {
  const detail = object({
    apiVersion: doc('Of the object to read.', text),
    kind: doc('Of the object to read.', text),
    name: text,
    namespace: doc('By default, where the resources go.', text),
    fieldPath: doc('Such as status.loadBalancer.ingress[0].ip or data[tls.crt].', text),
    toConnectionSecretKey: doc('The key under which the value is published.', text),
    skipPartOfReleaseCheck: doc('Reads the object though it was not deployed with the rest.', flag),
    uid: doc('Ignored.', text),
    resourceVersion: doc('Ignored.', text),
  });
  const vault = object(
    {
      address: doc("The server's URL.", text),
      mount: doc('Of the KV store; secret by default.', text),
      path: doc('Of the entry, below the mount.', text),
      kvVersion: doc('2 by default.', { type: 'integer', enum: [1, 2] }),
      namespace: doc("Vault's namespace.", text),
      tokenSecretRef: doc(
        "A Secret with Vault's token. A ca.crt beside it is trusted.",
        objectRef(namespaced, { key: doc('The key is token by default.', text) }),
      ),
    },
    ['address', 'path', 'tokenSecretRef'],
  );
  return {
    connectionDetails: doc(
      'Fields of deployed objects, all of which must have a value before this is ready.',
      list({ ...detail, 'x-kubernetes-map-type': 'atomic' }),
    ),
    writeConnectionSecretToRef: doc('The Secret that gets the connection details.', objectRef(namespaced)),
    writeConnectionDetailsToVault: doc("An entry of Vault's KV store that gets the connection details.", vault),
  };
}
