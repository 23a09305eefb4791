import { type Command, Option } from 'commander';
import {
  type DeployOptions,
  type ExistingPolicy,
  existingPolicies,
  type UpdateStrategy,
  updateStrategies,
} from '../deploy/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { addFilterFlags, appOf } from './app-flags.ts';
import { evaluators } from './evaluators.ts';
import { commaList, pathList, usage, wholeNumber } from './flags.ts';
import { acceptWithNotice, addHidden, refuse } from './kapp-flags.ts';
import { type RunFlags, runPolicyOf } from './run-flags.ts';

/** What a deploy may do to objects. A rollback has these too. */
export interface PolicyFlags extends RunFlags {
  existing?: ExistingPolicy;
  adoptFrom?: string[];
  dangerousOverrideOwnershipOfExistingResources?: boolean;
  dangerousAllowDataLoss?: boolean;
  applyDefaultUpdateStrategy?: UpdateStrategy | '';
  appChangesMaxToKeep?: number;
}

export interface DeployFlags extends PolicyFlags {
  file?: string[];
  patch?: boolean;
  createNamespace?: boolean;
  intoNs?: string;
  mapNs?: string[];
  labels?: string[];
  prevApp?: string;
  preflight?: string[];
  dangerousAllowEmptyListOfResources?: boolean;
  allowCheck?: boolean;
  allowNs?: string[];
  allowAllNs?: boolean;
  allowCluster?: boolean;
}

export function addPolicyFlags(command: Command): Command {
  const strategy = new Option('--apply-default-update-strategy <name>').choices(['', ...updateStrategies]);
  addHidden(command, strategy, new Option('--app-changes-max-to-keep <n>').argParser(wholeNumber));
  return addHidden(command, '--dangerous-override-ownership-of-existing-resources')
    .addOption(
      new Option(
        '--existing <policy>',
        "what to do with an object that exists and is not the app's (default: share-namespaces)",
      ).choices(existingPolicies),
    )
    .option('--adopt-from <[namespace/]app>', 'take objects over from another app', commaList)
    .option('--dangerous-allow-data-loss', 'allow losing claims, volumes and the instances of CRDs');
}

export function addFileFlag(command: Command): Command {
  return command.option(
    '-f, --file <path>',
    'a file, folder, URL, chart or bundle, or - for standard input; repeatable',
    pathList,
  );
}

export function addDeployFlags(command: Command): Command {
  addPolicyFlags(command)
    .option('--dangerous-allow-empty-list-of-resources', 'allow an input without resources, and prune what it held')
    .option('-p, --patch', 'add and update only; never prune')
    .option('--create-namespace', 'make the namespace if it is absent; it is never deleted')
    .option('--into-ns <name>', 'move every namespaced resource into this namespace')
    .option('--map-ns <from=to>', 'move the resources of one namespace into another', commaList)
    .option('--labels <name=value>', "labels for the app's record", commaList)
    .option('--prev-app <name>', "the app's former name");
  addHidden(command, '--allow-check', '--allow-all-ns', '--allow-cluster', '--logs', '--logs-all');
  addHidden(
    command,
    new Option('--allow-ns <name>').argParser(commaList),
    new Option('--preflight <checks>').argParser(commaList),
  );
  acceptWithNotice(command, 'Strake adds no label to selectors', '--default-label-scoping-rules');
  acceptWithNotice(command, 'the order follows from the resources themselves', '--sort');
  acceptWithNotice(
    command,
    'Strake always checks who owns an object',
    '--existing-non-labeled-resources-check',
    '--existing-non-labeled-resources-check-concurrency <n>',
  );
  refuse(command, "strake inspect --json lists the app's objects", '--app-metadata-file-output <file>');
  return addFilterFlags(command);
}

export function policyOptionsOf(flags: PolicyFlags, client: KubeClient): Omit<DeployOptions, 'input'> {
  const app = appOf(flags, client);
  return { app, evaluators, policy: deployPolicyOf(flags, app.namespace) };
}

/** `home` is the namespace of an app that `--adopt-from` names without one. */
export function deployPolicyOf(flags: Omit<PolicyFlags, 'app'>, home: string): DeployOptions['policy'] {
  const overrides = flags.dangerousOverrideOwnershipOfExistingResources;
  const adoptFrom = flags.adoptFrom?.map((text) => {
    const [name = '', namespace = home] = text.split('/').reverse();
    return { namespace, name };
  });
  return {
    ...runPolicyOf(flags),
    ownership: overrides
      ? { existing: flags.existing ?? 'adopt', adoptFrom: 'any' }
      : { existing: flags.existing, adoptFrom },
    allowDataLoss: flags.dangerousAllowDataLoss,
    defaultUpdateStrategy: flags.applyDefaultUpdateStrategy || undefined,
    revisionsToKeep: flags.appChangesMaxToKeep,
  };
}

export function labelsOf({ labels = [] }: DeployFlags): Record<string, string> {
  return Object.fromEntries(pairs('--labels', labels));
}

export function pairs(flag: string, items: readonly string[]): [string, string][] {
  return items.map((item) => {
    const [, name, value = ''] = /^([^=]+)=(.*)$/.exec(item) ?? [];
    if (!name) throw usage(`${flag} cannot take "${item}"`, 'write it as name=value');
    return [name, value];
  });
}
