// From `-f` and the flags that go with it to what the app should be.
import { hash } from 'node:crypto';
import { canonicalJson, strakeVersion } from '../base/index.ts';
import type { DeployTerms } from '../deploy/index.ts';
import { type DesiredManifests, openManifests } from '../installs/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { type DeployFlags, labelsOf, pairs, policyOptionsOf } from './deploy-flags.ts';
import { usage } from './flags.ts';
import { inputOptions } from './input-options.ts';

const largeHeapBytes = 48 * 2 ** 20;

/** A deploy whose files have been read, and not yet parsed. */
interface OpenedFiles {
  /** For large plain files, the input has a `memo`, which is the same only for the same text and flags. */
  terms: DeployTerms;
  load(): Promise<DesiredManifests>;
}

export async function openFiles(flags: DeployFlags, client: KubeClient, signal: AbortSignal): Promise<OpenedFiles> {
  const { file = [], intoNs, mapNs } = flags;
  if (file.length === 0)
    throw usage(
      'there is nothing to deploy',
      'name the manifests with -f PATH, or -f - for standard input, or a chart with --chart',
    );
  if (intoNs && mapNs) throw usage('--into-ns and --map-ns exclude each other', 'use one of them');
  const unknownCheck = flags.preflight?.find(
    (name) => !['', 'PermissionValidation', 'CRDUpgradeSafety'].includes(name),
  );
  if (unknownCheck)
    throw usage(`there is no preflight check ${unknownCheck}`, 'use PermissionValidation or CRDUpgradeSafety');

  const { app, policy } = policyOptionsOf(flags, client);
  const defaultNamespace = flags.namespace || client.namespace;
  const allowed = {
    namespaces: flags.allowAllNs ? undefined : (flags.allowNs ?? []),
    cluster: flags.allowCluster ?? false,
  };
  const allowEmpty = flags.dangerousAllowEmptyListOfResources;
  const terms = {
    app,
    policy: {
      ...policy,
      prune: !flags.patch,
      createNamespace: flags.createNamespace,
      allowEmpty,
      checkCrdUpgrades: flags.preflight?.includes('CRDUpgradeSafety'),
    },
    input: {
      placement: {
        defaultNamespace,
        into: intoNs || undefined,
        map: mapNs && Object.fromEntries(pairs('--map-ns', mapNs)),
        allowed: flags.allowCheck ? allowed : undefined,
      },
      previousName: flags.prevApp,
      labels: labelsOf(flags),
    },
  };
  const { textDigest, load } = await openManifests(file, {
    ...inputOptions(flags, signal),
    appName: app.name,
    namespace: defaultNamespace,
    client,
    allowEmpty,
  });
  const memo = textDigest && { deploy: hash('sha256', canonicalJson([strakeVersion, textDigest, terms])) };
  const input = { ...terms.input, memo: memo || undefined };
  return {
    terms: { ...terms, input },
    async load() {
      const { manifests, emptyFiles, source } = await load();
      limitGarbageOfLargeInput();
      return { format: 'manifests', ...terms, input: { ...input, manifests, emptyFiles, source } };
    },
  };
}

/** V8 lets garbage grow to three times the live heap. With an input of many megabytes, that is more than a CI job may have. */
function limitGarbageOfLargeInput(): void {
  if (process.memoryUsage().heapUsed > largeHeapBytes)
    process.getBuiltinModule('node:v8').setFlagsFromString('--heap-growing-percent=20');
}
