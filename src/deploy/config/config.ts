import { type Json, type JsonObject, type JsonPath, StrakeError } from '../../base/index.ts';
import type { ConditionMatcher, Verdict, WaitRule } from '../../health/index.ts';
import {
  identityOf,
  type Manifest,
  type Origin,
  originNamed,
  parseManifests,
  type Resource,
} from '../../manifest/index.ts';
import { isConfigMap } from '../kinds.ts';
import { type ChangeRule, parseChangeGroup, parseChangeRule } from './change-rule.ts';
import { checkCost } from './cost.ts';
import type { YttEvaluator } from './evaluators.ts';
import { Field } from './field.ts';
import { type Matcher, parseMatchers } from './matchers.ts';
import { expandMatching, type PathPattern, parsePathPattern } from './path-pattern.ts';
import { localRegexEvaluator, type RegexEvaluator } from './regex.ts';

type Matched<Rule> = Rule & { matches: Matcher };

type FindPaths = (root: Json) => JsonPath[] | Promise<JsonPath[]>;

type RuleEvaluator = YttEvaluator & RegexEvaluator;

export type RebaseRule = Matched<
  | { type: 'copy'; pathsIn: FindPaths; sources: ('new' | 'existing')[] }
  | { type: 'remove'; pathsIn: FindPaths }
  | { type: 'ytt'; overlay(values: Parameters<YttEvaluator['rebase']>[1]): Promise<unknown> }
  | YieldRule
>;

/** Leaves fields to other writers, from the moment that one of them has set them. */
export interface YieldRule {
  type: 'yield';
  /** All fields, if there are none. */
  paths?: readonly PathPattern[];
  /** Patterns of field managers; any, if there are none. */
  managers?: readonly string[];
  /** Also for a field that Strake holds, where the value shows whose a part of it is. */
  whoeverHolds?: boolean;
  /** A manifest that changes the field takes it back, until the other writer sets it again. */
  endsOnChange?: boolean;
  /** The value that such a field is to have, in place of the live one; undefined for the manifest's. */
  resolve?(field: HeldField, manifest: Resource): Json | undefined;
}

/** A field of a live object that the server only ever replaces whole, and who has set it. */
export interface HeldField {
  /** In the manifest, whose lists may be in another order. */
  path: JsonPath;
  /** Undefined where the manifest leaves it out. */
  wanted: Json | undefined;
  /** What the manifest of the live revision has there, if that was read. */
  previous?: Json;
  /** Undefined where only the object's metadata was read. */
  live: Json | undefined;
  /** The field managers other than Strake. */
  managers: string[];
  isOurs: boolean;
}

/** Where resources refer by name to a versioned resource. */
export type Reference = Matched<{ path: PathPattern; nameKey: string }>;

/** The rules of all of an app's `kapp.k14s.io/v1alpha1` Config documents. */
export interface Config {
  documents: JsonObject[];
  /** With the yield rules, which come first. */
  rebaseRules: RebaseRule[];
  waitRules: WaitRule[];
  templateRules: Matched<{ references: Reference[] }>[];
  maskRules: Matched<{ path: PathPattern }>[];
  labelRules: Matched<{ path: PathPattern }>[];
  groupBindings: Matched<{ group: string }>[];
  ruleBindings: Matched<{ rules: ChangeRule[] }>[];
  additionalLabels: Record<string, string>;
  preflightChecks: string[];
}

// The last four steer kapp's label injection and its diff against an annotation. Strake does neither.
const sections = [
  ...['apiVersion', 'kind', 'metadata', 'yieldRules', 'rebaseRules', 'waitRules', 'templateRules', 'diffMaskRules'],
  ...['ownershipLabelRules', 'changeGroupBindings', 'changeRuleBindings', 'additionalLabels', 'preflightRules'],
  ...['minimumRequiredVersion', 'labelScopingRules'],
  ...['diffAgainstLastAppliedFieldExclusionRules', 'diffAgainstExistingFieldExclusionRules'],
];

export function isConfigDocument({ resource }: Manifest): boolean {
  return resource.apiVersion === 'kapp.k14s.io/v1alpha1' && resource.kind === 'Config';
}

/** The Config documents among the manifests, and those inside ConfigMaps that are labelled for it. */
export function findConfigDocuments(manifests: readonly Manifest[]): Manifest[] {
  return manifests.flatMap((manifest) => {
    const { resource, origin } = manifest;
    if (isConfigDocument(manifest)) return [manifest];
    if (resource.metadata.labels?.['kapp.k14s.io/config'] === undefined || !isConfigMap(identityOf(resource)))
      return [];
    const field = new Field(resource, origin).at('data', 'config.yml');
    const inner = parseManifests(field.text(), `${origin.at().file} (config.yml of ${resource.metadata.name})`);
    if (inner.length === 0 || !inner.every(isConfigDocument))
      throw field.error('must hold a kapp.k14s.io/v1alpha1 Config');
    return inner;
  });
}

export async function parseConfig(
  documents: readonly { resource: JsonObject; origin: Origin }[],
  evaluators: RuleEvaluator | undefined,
): Promise<Config> {
  const roots = documents.map(({ resource, origin }) => new Field(resource, origin));
  await checkCost(roots, evaluators ?? localRegexEvaluator);
  return { documents: documents.map(({ resource }) => resource), ...parseRules(roots, evaluators) };
}

function parseRules(roots: readonly Field[], evaluators: RuleEvaluator | undefined): Omit<Config, 'documents'> {
  for (const root of roots) root.keys(sections);
  const section = (name: string) => roots.flatMap((root) => root.at(name).items());

  const matched = <Rule>(rule: Field, keys: string[], parse: () => Rule): Matched<Rule> => {
    rule.keys([...keys, 'resourceMatchers']);
    return { ...parse(), matches: parseMatchers(rule.at('resourceMatchers')) };
  };
  const pathRule = (rule: Field) => matched(rule, ['path'], () => ({ path: parsePathPattern(rule.at('path')) }));
  const reference = (rule: Field) =>
    matched(rule, ['path', 'nameKey'], () => ({
      path: parsePathPattern(rule.at('path')),
      nameKey: rule.at('nameKey').text('name'),
    }));

  return {
    rebaseRules: [
      ...section('yieldRules').map(parseYield),
      ...section('rebaseRules').map((rule) =>
        matched(rule, ['path', 'paths', 'type', 'sources', 'ytt'], () => parseRebase(rule, evaluators)),
      ),
    ],
    waitRules: section('waitRules').map((rule) =>
      matched(rule, ['supportsObservedGeneration', 'conditionMatchers', 'ytt'], () => parseWait(rule, evaluators)),
    ),
    templateRules: section('templateRules').map((rule) =>
      matched(rule, ['affectedResources'], () => ({
        references: rule.at('affectedResources', 'objectReferences').items().map(reference),
      })),
    ),
    maskRules: section('diffMaskRules').map(pathRule),
    labelRules: section('ownershipLabelRules').map(pathRule),
    groupBindings: section('changeGroupBindings').map((rule) =>
      matched(rule, ['name'], () => ({ group: parseChangeGroup(rule.at('name')) })),
    ),
    ruleBindings: section('changeRuleBindings').map((rule) =>
      matched(rule, ['rules', 'ignoreIfCyclical'], () => ({
        rules: rule
          .at('rules')
          .items()
          .map((text) => parseChangeRule(text, rule.at('ignoreIfCyclical').flag())),
      })),
    ),
    additionalLabels: Object.fromEntries(
      roots
        .map((root) => root.at('additionalLabels'))
        .flatMap((map) => map.keys().map((key) => [key, map.at(key).text()])),
    ),
    preflightChecks: section('preflightRules').map((rule) =>
      rule.at('name').oneOf(['PermissionValidation', 'CRDUpgradeSafety']),
    ),
  };
}

/** The Config that an app's record holds. Without `evaluators`, a rule in ytt throws when it is used. */
export function recordedConfig(documents: readonly JsonObject[], evaluators?: RuleEvaluator): Config {
  const origin = originNamed("the app's record");
  const unavailable = async () => {
    throw new StrakeError('rules written in ytt cannot be run here', { code: 'unsupported' });
  };
  const roots = documents.map((resource) => new Field(resource, origin));
  const usable = evaluators ?? { ...localRegexEvaluator, rebase: unavailable, wait: unavailable };
  return { documents: [...documents], ...parseRules(roots, usable) };
}

function parseYield(rule: Field): RebaseRule {
  rule.keys(['fieldManagers', 'paths', 'resourceMatchers']);
  const [managers, paths, matchers] = [rule.at('fieldManagers'), rule.at('paths'), rule.at('resourceMatchers')];
  if (!managers.present && !paths.present) throw rule.error('must name fieldManagers, paths or both');
  return {
    type: 'yield',
    endsOnChange: true,
    managers: managers.present ? managers.texts() : undefined,
    paths: paths.present ? paths.items().map(parsePathPattern) : undefined,
    matches: matchers.present ? parseMatchers(matchers) : () => true,
  };
}

function parseRebase(rule: Field, evaluators: RuleEvaluator | undefined) {
  if (rule.at('ytt').present) {
    const source = rule.at('ytt', 'overlayContractV1', 'overlay.yml').text();
    const { rebase } = required(evaluators, rule);
    return { type: 'ytt' as const, overlay: (values: Parameters<typeof rebase>[1]) => rebase(source, values) };
  }
  const patterns = (rule.at('paths').present ? rule.at('paths').items() : [rule.at('path')]).map(parsePathPattern);
  const pathsIn: FindPaths = async (root) =>
    (
      await Promise.all(patterns.map((pattern) => expandMatching(root, pattern, evaluators ?? localRegexEvaluator)))
    ).flat();
  if (rule.at('type').oneOf(['copy', 'remove']) === 'remove') return { type: 'remove' as const, pathsIn };
  return {
    type: 'copy' as const,
    pathsIn,
    sources: rule
      .at('sources')
      .items()
      .map((source) => source.oneOf(['new', 'existing'] as const)),
  };
}

function parseWait(rule: Field, evaluators: YttEvaluator | undefined): Omit<WaitRule, 'matches'> {
  const supportsObservedGeneration = rule.at('supportsObservedGeneration').flag();
  if (!rule.at('ytt').present) {
    return {
      supportsObservedGeneration,
      conditionMatchers: rule.at('conditionMatchers').items().map(parseConditionMatcher),
    };
  }
  const source = rule.at('ytt', 'funcContractV1', 'resource.star').text();
  const { wait } = required(evaluators, rule);
  return {
    supportsObservedGeneration,
    async evaluate(object): Promise<Verdict> {
      const { done, successful, message, unblockChanges } = await wait(source, object);
      if (!done)
        return { state: 'waiting', cause: message || 'its wait rule is not met yet', unblocks: unblockChanges };
      return successful ? { state: 'ready' } : { state: 'failed', cause: message || 'its wait rule reports a failure' };
    },
  };
}

function parseConditionMatcher(field: Field): ConditionMatcher {
  field.keys(['type', 'status', 'success', 'failure', 'unblockChanges', 'supportsObservedGeneration', 'timeout']);
  return {
    type: field.at('type').text(),
    status: field.at('status').text(),
    success: field.at('success').flag(),
    failure: field.at('failure').flag(),
    unblockChanges: field.at('unblockChanges').flag(),
    supportsObservedGeneration: field.at('supportsObservedGeneration').flag(),
    timeout: field.at('timeout').present ? field.at('timeout').duration() : undefined,
  };
}

function required(evaluators: YttEvaluator | undefined, rule: Field): YttEvaluator {
  if (!evaluators) throw rule.at('ytt').error('needs the ytt engine', 'pass evaluators to the deploy');
  return evaluators;
}
