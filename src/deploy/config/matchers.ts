import { isObject, type Json, valueAt } from '../../base/index.ts';
import { identityOf, type Resource } from '../../manifest/index.ts';
import { isCustomResource } from '../kinds.ts';
import type { Field } from './field.ts';
import { expand, parsePathPattern } from './path-pattern.ts';

export type Matcher = (resource: Resource) => boolean;

type MatcherParser = (field: Field) => Matcher;

/** A matcher that compares the named parts of a resource's identity; one that is left out must be empty. */
function sameAs(parts: Record<string, (resource: Resource) => string>): MatcherParser {
  return (field) => {
    field.keys(Object.keys(parts));
    const expected = Object.entries(parts).map(([key, read]) => ({ read, value: field.at(key).text('') }));
    return (resource) => expected.every(({ read, value }) => read(resource) === value);
  };
}

const kind = (resource: Resource) => resource.kind;

const parsers: Record<string, MatcherParser> = {
  allMatcher: () => () => true,
  anyMatcher: (field) => parseMatchers(field.at('matchers')),
  andMatcher: (field) => {
    const matchers = field.at('matchers').items().map(parseMatcher);
    return (resource) => matchers.every((matches) => matches(resource));
  },
  notMatcher: (field) => {
    const matches = parseMatcher(field.at('matcher'));
    return (resource) => !matches(resource);
  },
  apiGroupKindMatcher: sameAs({ kind, apiGroup: (resource) => identityOf(resource).group }),
  apiVersionKindMatcher: sameAs({ kind, apiVersion: (resource) => resource.apiVersion }),
  kindNamespaceNameMatcher: sameAs({
    kind,
    namespace: (resource) => identityOf(resource).namespace,
    name: (resource) => identityOf(resource).name,
  }),
  hasAnnotationMatcher: (field) => {
    const keys = field.at('keys').texts();
    return (resource) => keys.every((key) => valueAt(resource.metadata.annotations, key) !== undefined);
  },
  hasNamespaceMatcher: (field) => {
    const names = field.at('names').texts();
    return ({ metadata: { namespace } }) => (names.length > 0 ? names.includes(namespace ?? '') : Boolean(namespace));
  },
  customResourceMatcher: () => (resource) => isCustomResource(identityOf(resource)),
  emptyFieldMatcher: (field) => {
    const pattern = parsePathPattern(field.at('path'));
    return (resource) => expand(resource, pattern).every((path) => isEmpty(valueAt(resource, ...path)));
  },
};

function isEmpty(value: Json | undefined): boolean {
  return value === null || ((isObject(value) || Array.isArray(value)) && Object.keys(value).length === 0);
}

function parseMatcher(field: Field): Matcher {
  const [name = ''] = field.keys(Object.keys(parsers));
  const parse = parsers[name];
  if (!parse) throw field.error('names no matcher', `use one of ${Object.keys(parsers).join(', ')}`);
  return parse(field.at(name));
}

/** A list of matchers, any of which may match. */
export function parseMatchers(field: Field): Matcher {
  const matchers = field.items().map(parseMatcher);
  return (resource) => matchers.some((matches) => matches(resource));
}
