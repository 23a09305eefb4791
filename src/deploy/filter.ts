import { asText, isObject, type Json, messageOf, parseDuration, StrakeError } from '../base/index.ts';
import { identityOf, type Key, keyOf, type Resource } from '../manifest/index.ts';

/** kapp's `--filter` flags. An object must pass every one that is given, and within a list any item will do. */
export interface FilterSpec {
  kinds?: readonly string[];
  namespaces?: readonly string[];
  names?: readonly string[];
  kindNames?: readonly string[];
  kindNamespaces?: readonly string[];
  kindNsNames?: readonly string[];
  labels?: readonly string[];
  /** `5m-` for younger, `24h+` for older. */
  age?: string;
  /** JSON of `and`, `or`, `not` and `resource`. */
  expression?: string;
  /** Exactly these objects; none if the list is empty. */
  only?: readonly Key[];
  except?: readonly Key[];
}

type Filter = (object: Resource) => boolean;

/** Undefined where nothing is filtered. */
export function parseFilter(spec: FilterSpec = {}): Filter | undefined {
  const anyOf = (items: readonly string[] | undefined, test: (item: string) => Filter): Filter[] => {
    const tests = items?.map(test) ?? [];
    return tests.length > 0 ? [(object) => tests.some((passes) => passes(object))] : [];
  };
  const like = (part: 'kind' | 'namespace' | 'name') => (pattern: string) => (object: Resource) =>
    matchesWildcard(pattern, identityOf(object)[part]);
  const named =
    (...parts: ('kind' | 'namespace' | 'name')[]) =>
    (text: string) =>
    (object: Resource) =>
      parts.map((part) => identityOf(object)[part]).join('/') === text;
  const among = (keys: readonly Key[] | undefined, passes: boolean): Filter[] => {
    const listed = new Set(keys);
    return keys ? [(object) => listed.has(keyOf(identityOf(object))) === passes] : [];
  };
  const filters = [
    ...among(spec.only, true),
    ...among(spec.except, false),
    ...anyOf(spec.kinds, like('kind')),
    ...anyOf(spec.namespaces, like('namespace')),
    ...anyOf(spec.names, like('name')),
    ...anyOf(spec.kindNames, named('kind', 'name')),
    ...anyOf(spec.kindNamespaces, named('kind', 'namespace')),
    ...anyOf(spec.kindNsNames, named('kind', 'namespace', 'name')),
    ...anyOf(spec.labels, parseSelector),
    ...(spec.age ? [parseAge(spec.age)] : []),
    ...(spec.expression ? [parseExpression(parseFilterJson(spec.expression))] : []),
  ];
  return filters.length > 0 ? (object) => filters.every((passes) => passes(object)) : undefined;
}

/** `%` or `*` at either end stands for any text, and a leading `!` turns the match round. */
export function matchesWildcard(pattern: string, text: string): boolean {
  const [, nots = '', anyStart, core = '', anyEnd] = /^(!*)([%*]?)(.*?)([%*]?)$/s.exec(pattern) ?? [];
  const isNegated = nots.length % 2 === 1;
  if (anyStart) return isNegated !== (anyEnd ? text.includes(core) : text.endsWith(core));
  return isNegated !== (anyEnd ? text.startsWith(core) : text === core);
}

/** From a comma to the next that is not in parentheses. */
const requirementPattern = /,((?:[^,(]+|\([^()]*\)?)*)/g;

function parseSelector(selector: string): Filter {
  const requirements = Array.from(`,${selector.replace(/\s+/g, ' ')}`.matchAll(requirementPattern), ([, text = '']) => {
    const [, absent, name = '', operator, value = '', setOperator, set = ''] =
      /^\s*(!?)\s*([\w./-]+)\s*(?:(==?|!=)\s*([\w.-]*)|\s(in|notin)\s*\(([^)]*)\))?\s*$/.exec(text) ?? [];
    if (!name)
      throw badFilter(`"${selector}" is not a label selector`, 'write it as for kubectl: a=b, a!=b, a, !a, a in (b,c)');
    const values = operator ? [value] : setOperator && set.split(',').map((item) => item.trim());
    const negated = Boolean(absent) || operator === '!=' || setOperator === 'notin';
    return ({ metadata: { labels = {} } }: Resource) =>
      negated !== (Object.hasOwn(labels, name) && (!values || values.includes(labels[name] ?? '')));
  });
  return (object) => requirements.every((holds) => holds(object));
}

function parseAge(age: string): Filter {
  const ms = /[+-]$/.test(age) ? parseDuration(age.slice(0, -1)) : undefined;
  if (ms === undefined)
    throw badFilter(`"${age}" is not an age`, 'write 5m- for younger than five minutes, 24h+ for older than a day');
  return ({ metadata }) => Date.now() - (Date.parse(metadata.creationTimestamp ?? '') || 0) >= ms === age.endsWith('+');
}

const listFields = ['kinds', 'namespaces', 'names', 'kindNames', 'kindNamespaces', 'kindNsNames', 'labels'];
const example = 'for example: {"not":{"resource":{"kinds":["Secret"]}}}';

function parseExpression(expression: Json | undefined): Filter {
  const [entry, ...more] = isObject(expression) ? Object.entries(expression) : [];
  const [operator, operand] = [entry?.[0].toLowerCase(), entry?.[1]];
  if (more.length === 0 && (operator === 'and' || operator === 'or') && Array.isArray(operand)) {
    const filters = operand.map(parseExpression);
    return (object) => filters.length > 0 && filters[operator === 'and' ? 'every' : 'some']((passes) => passes(object));
  }
  if (more.length === 0 && operator === 'not') {
    const passes = parseExpression(operand);
    return (object) => !passes(object);
  }
  if (more.length > 0 || operator !== 'resource' || !isObject(operand))
    throw badFilter('a filter needs one of and, or, not, resource', example);
  const lists = Object.entries(operand).map(([given, items]) => {
    const field = listFields.find((known) => known.toLowerCase() === given.toLowerCase());
    if (!field || !Array.isArray(items))
      throw badFilter(`a resource filter cannot have "${given}"`, `use lists under ${listFields.join(', ')}`);
    return [field, items.map(asText)];
  });
  return parseFilter(Object.fromEntries(lists)) ?? (() => true);
}

function parseFilterJson(text: string): Json {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw badFilter(`the filter is not JSON: ${messageOf(error)}`, example);
  }
}

function badFilter(message: string, wayOn: string): StrakeError {
  return new StrakeError(message, { code: 'usage', waysOn: [wayOn] });
}
