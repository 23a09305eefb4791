// The order that manifests ask for, with kapp's change groups and rules.
import { appendTo } from '../../base/index.ts';
import type { ChangeRule } from '../config/change-rule.ts';
import type { Config } from '../config/config.ts';
import * as kinds from '../kinds.ts';
import type { Step } from '../plan/step.ts';
import { parseOrdering } from '../prepare/annotations.ts';
import type { Barrier } from './graph.ts';
import type { Task } from './task.ts';

/** kapp's own groups, which manifests may name too. */
const builtinGroups = Object.entries({
  crds: kinds.isCrd,
  'crds-{crd-group}-{crd-kind}': kinds.isCrd,
  namespaces: kinds.isNamespace,
  'namespaces-{name}': kinds.isNamespace,
  'storage-class': kinds.isStorageClass,
  storage: kinds.isStorage,
  rbac: kinds.isRbac,
  'rbac-roles': kinds.isRole,
  'rbac-role-bindings': kinds.isBinding,
  'pod-related': kinds.isPodRelated,
  serviceaccount: kinds.isServiceAccount,
  'kapp-controller-app': kinds.isCarvelApp,
  'kapp-controller-packageinstall': kinds.isPackageInstall,
}).map(([name, includes]) => ({ name: `change-groups.kapp.k14s.io/${name}`, includes }));

export function hasChangeRules(steps: readonly Step[], config: Config): boolean {
  const objects = steps.flatMap((step) => step.want?.resource ?? ('live' in step ? step.live : undefined) ?? []);
  const isRule = (name: string) => name.startsWith('kapp.k14s.io/change-rule');
  return (
    config.ruleBindings.length > 0 ||
    objects.some(({ metadata }) => Object.keys(metadata.annotations ?? {}).some(isRule))
  );
}

export function requestedBarriers(tasks: readonly Task[], config: Config): (Barrier<Task> & { optional: boolean })[] {
  const followers = new Map<string, { rule: ChangeRule; tasks: Set<Task> }>();
  const annotated = tasks.map((task) => ({ task, ...parseOrdering(task) }));
  for (const { task, rules } of annotated) {
    const bound = config.ruleBindings
      .filter(({ matches }) => matches(task.resource))
      .flatMap((binding) => binding.rules);
    for (const given of [...rules, ...bound].filter(({ operation }) => operation === task.operation)) {
      const rule = { ...given, group: filledIn(given.group, task) };
      const name = JSON.stringify(rule);
      followers.set(name, { rule, tasks: (followers.get(name)?.tasks ?? new Set<Task>()).add(task) });
    }
  }
  if (followers.size === 0) return [];

  const members = new Map<string, Task[]>();
  for (const { task, groups } of annotated) {
    const names = [
      ...groups,
      ...config.groupBindings.filter(({ matches }) => matches(task.resource)).map(({ group }) => group),
      ...builtinGroups.filter(({ includes }) => includes(task.identity)).map(({ name }) => name),
    ];
    for (const name of new Set(names.map((group) => filledIn(group, task))))
      appendTo(members, `${task.operation} ${name}`, task);
  }
  return [...followers.values()].map(({ rule: { timing, target, group, optional }, tasks: ruled }) => {
    const named = members.get(`${target} ${group}`) ?? [];
    const [first, second] = timing === 'after' ? [named, [...ruled]] : [[...ruled], named];
    return { members: first, waiters: second, until: 'settled', optional };
  });
}

function filledIn(group: string, { identity, resource }: Task): string {
  return group.replace(/\{([\w-]+)\}/g, (_, placeholder: string) => {
    const defined = kinds.kindDefinedBy(resource);
    const values: Record<string, string> = {
      ...identity,
      'api-group': identity.group,
      'crd-group': defined.group,
      'crd-kind': defined.kind,
    };
    return values[placeholder] ?? '';
  });
}
