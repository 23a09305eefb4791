import { canonicalJson, objectsAt, stringAt } from '../../base/index.ts';
import { isKind } from '../../health/index.ts';
import { identityOf, keyOf, nameOf, type Resource } from '../../manifest/index.ts';
import { describeRights, rightsBeyond, rightsOfRole } from './right.ts';

const isRbac = (resource: Resource, kind: string) => isKind(resource, `${kind}.rbac.authorization.k8s.io`);

export const isRole = (resource: Resource) => isRbac(resource, 'Role') || isRbac(resource, 'ClusterRole');

export const isBinding = (resource: Resource) =>
  isRbac(resource, 'RoleBinding') || isRbac(resource, 'ClusterRoleBinding');

/** What the roles and bindings among `after` grant that their counterparts among `before` do not, line by line. */
export function describeNewGrants(before: readonly Resource[], after: readonly Resource[]): string[] {
  const earlier = new Map(before.map((resource) => [keyOf(identityOf(resource)), resource]));
  return after.flatMap((resource) => {
    const old = earlier.get(keyOf(identityOf(resource)));
    const lines = isRole(resource) ? newRules(old, resource) : isBinding(resource) ? newHolders(old, resource) : [];
    return lines.map((line) => `${nameOf(identityOf(resource))} ${line}`);
  });
}

function newRules(old: Resource | undefined, role: Resource): string[] {
  const gathersMore =
    role.aggregationRule && canonicalJson(role.aggregationRule) !== canonicalJson(old?.aggregationRule);
  const joins = (one: Resource | undefined) =>
    Object.keys(one?.metadata.labels ?? {}).flatMap((label) => /\/aggregate-to-(.+)/.exec(label)?.[1] ?? []);
  return [
    ...describeRights(rightsBeyond(rightsOfRole(role), old && rightsOfRole(old))).map((line) => `allows ${line}`),
    ...(gathersMore ? ['gathers the rules of other ClusterRoles'] : []),
    ...joins(role).flatMap((name) => (joins(old).includes(name) ? [] : `adds its rules to the role ${name}`)),
  ];
}

function newHolders(old: Resource | undefined, binding: Resource): string[] {
  const holders = (one: Resource) =>
    objectsAt(one, 'subjects').map(({ kind, name, namespace }) => {
      const home = kind === 'ServiceAccount' ? `${namespace ?? one.metadata.namespace}/` : '';
      return `gives ${stringAt(one, 'roleRef', 'kind')} ${stringAt(one, 'roleRef', 'name')} to ${kind} ${home}${name}`;
    });
  const known = new Set(old && holders(old));
  return holders(binding).filter((line) => !known.has(line));
}
