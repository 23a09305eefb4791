// What others do to a live object. An edit changes what the manifest set, so a deploy undoes it; an addition stays.

const podOf = (object) => (object.spec?.jobTemplate?.spec ?? object.spec)?.template?.spec;
const mainOf = (object) => podOf(object)?.containers[0];

interface Edit {
  /** The part of the manifest, and of the live object, that it changes. It must be in the manifest. */
  at(object): object | undefined | false;
  change(part, live): void;
}

/** Sets the other member of a one-of. */
function swap(part, one: object, other: object): void {
  const replacement = Object.keys(one)[0] in part ? other : one;
  for (const key of Object.keys(part)) if (key !== 'name' && key !== 'periodSeconds') delete part[key];
  Object.assign(part, replacement);
}

const having = (part, key: string) => part?.[key] !== undefined && part;

export const edits: Record<string, Edit> = {
  'a label': { at: ({ metadata }) => metadata.labels, change: (labels) => Object.assign(labels, { part: 'edited' }) },
  'a key of data': { at: ({ data }) => having(data, 'a'), change: (data) => Object.assign(data, { a: 'ZWRpdA==' }) },
  'the image': { at: mainOf, change: (main) => Object.assign(main, { image: 'edited:latest' }) },
  "the container's name": { at: mainOf, change: (main) => Object.assign(main, { name: 'renamed' }) },
  "a container port's number": {
    at: (object) => mainOf(object)?.ports?.[0],
    change: (port) => Object.assign(port, { containerPort: 7000 }),
  },
  "a container port's protocol": {
    at: (object) => mainOf(object)?.ports?.[0],
    change: (port) => Object.assign(port, { protocol: 'SCTP' }),
  },
  "a variable's name": {
    at: (object) => mainOf(object)?.env?.[0],
    change: (variable) => Object.assign(variable, { name: 'RENAMED' }),
  },
  "a variable's source": {
    at: (object) => mainOf(object)?.env?.[0],
    change: (variable) =>
      swap(variable, { valueFrom: { configMapKeyRef: { name: 'x', key: 'y' } } }, { value: 'edited' }),
  },
  "a variable's reference": {
    at: (object) => mainOf(object)?.env?.[0].valueFrom,
    change: (from) =>
      swap(from, { secretKeyRef: { name: 'x', key: 'y' } }, { configMapKeyRef: { name: 'x', key: 'y' } }),
  },
  'the order of variables': { at: (object) => mainOf(object)?.env, change: (env) => env.reverse() },
  "a probe's handler": {
    at: (object) => mainOf(object)?.readinessProbe,
    change: (probe) => swap(probe, { tcpSocket: { port: 1 } }, { grpc: { port: 1 } }),
  },
  "a hook's handler": {
    at: (object) => mainOf(object)?.lifecycle?.preStop,
    change: (hook) => swap(hook, { exec: { command: ['false'] } }, { sleep: { seconds: 1 } }),
  },
  "a mount's path": {
    at: (object) => mainOf(object)?.volumeMounts?.[0],
    change: (mount) => Object.assign(mount, { mountPath: '/moved' }),
  },
  "a volume's source": {
    at: (object) => Object.keys(podOf(object)?.volumes?.[0] ?? {}).length > 1 && podOf(object).volumes[0],
    change: (volume) => swap(volume, { configMap: { name: 'x' } }, { persistentVolumeClaim: { claimName: 'x' } }),
  },
  'a pull secret': {
    at: (object) => podOf(object)?.imagePullSecrets?.[0],
    change: (secret) => Object.assign(secret, { name: 'other' }),
  },
  'the service account': {
    at: (object) => podOf(object)?.serviceAccountName && podOf(object),
    change: (pod) => Object.assign(pod, { serviceAccountName: 'edited' }),
  },
  'the seccomp profile': {
    at: (object) => mainOf(object)?.securityContext?.seccompProfile,
    change: (profile) => swap(profile, { localhostProfile: 'edited', type: 'Localhost' }, { type: 'Unconfined' }),
  },
  'the strategy': {
    at: ({ spec }) => Object.keys(spec?.strategy ?? {}).length > 0 && spec.strategy,
    change: (strategy) => swap(strategy, { rollingUpdate: { maxSurge: 7 } }, { type: 'Recreate' }),
  },
  "a port's number": { at: ({ spec }) => spec?.ports?.[0], change: (port) => Object.assign(port, { port: 81 }) },
  "the Service's type": {
    at: ({ kind, spec }) => kind === 'Service' && having(spec, 'type'),
    change: (spec) => Object.assign(spec, { type: 'LoadBalancer', externalName: undefined }),
  },
  'the budget': {
    at: ({ kind, spec }) => kind === 'PodDisruptionBudget' && spec,
    change: (spec) =>
      Object.assign(
        spec,
        spec.minAvailable
          ? { minAvailable: undefined, maxUnavailable: 3 }
          : { minAvailable: 3, maxUnavailable: undefined },
      ),
  },
  'the default backend': {
    at: ({ spec }) => spec?.defaultBackend,
    change: (backend) =>
      swap(backend, { resource: { kind: 'Bucket', name: 'x' } }, { service: { name: 'x', port: { number: 1 } } }),
  },
  "the gadget's source": {
    at: ({ spec }) => spec?.source,
    change: (source) => swap(source, { git: { url: 'edited' } }, { image: 'edited' }),
  },
};

/** Each is made to the live object by its own manager, and to the expected one. */
export const additions: Record<string, (object) => unknown> = {
  'an annotation': ({ metadata }) => Object.assign(metadata, { annotations: { ...metadata.annotations, theirs: 'x' } }),
  'a sidecar': (object) => podOf(object)?.containers.push({ name: 'sidecar', image: 'mesh:1' }),
  'a variable': (object) =>
    mainOf(object) &&
    Object.assign(mainOf(object), { env: [{ name: 'THEIRS', value: 'x' }, ...(mainOf(object).env ?? [])] }),
  'a key': (object) =>
    /ConfigMap|Secret/.test(object.kind) && Object.assign(object, { data: { ...object.data, theirs: 'eA==' } }),
};
