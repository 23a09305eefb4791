// From the states of one environment to targets with their apps: one target for each context that its releases go to.
import { basename } from 'node:path';
import { groupBy, type JsonObject, numberAt, objectAt, stringAt, stringsAt, valueAt } from '../../base/index.ts';
import { type PathWriter, sourceOf } from './chart.ts';
import type { State } from './evaluate.ts';
import { type Gap, gapsOf, hookGaps } from './fields.ts';
import type { SecretTest } from './secrets.ts';
import { type AppValues, valuesOf } from './values.ts';

export interface ImportedApp extends AppValues {
  name: string;
  /** Its fields in a stack file, but for its name and values. */
  fields: JsonObject;
}

export interface ImportedTarget {
  name: string;
  environment: string;
  context: string | undefined;
  apps: ImportedApp[];
}

/** `subject` is a release's name, or a state file's. */
export type Finding = Gap & { subject: string };

export interface Environment {
  name: string;
  /** For the releases that name none. */
  context: string | undefined;
  states: readonly State[];
}

export interface Conversion {
  pathOf: PathWriter;
  isSecret: SecretTest;
  /** The namespace that a context gives to a release without one, if the kubeconfig has that context. */
  namespaceOf(context: string | undefined): string | undefined;
}

interface Release {
  name: string;
  context: string | undefined;
  /** As helmfile has it: absent for the context's own. */
  namespace: string | undefined;
  state: State;
  entry: State['releases'][number];
}

export function targetsOf(
  environment: Environment,
  conversion: Conversion,
): { targets: ImportedTarget[]; findings: Finding[] } {
  const findings: Finding[] = [];
  const releases = environment.states.flatMap((state) => {
    findings.push(...hookGaps(state.fields).map((gap) => ({ ...gap, subject: basename(state.file) })));
    return state.releases.flatMap((entry) => {
      const release = releaseOf(entry, state, environment);
      if (!meetsCondition(entry.written, state)) return [];
      if (entry.written.installed !== false) return release;
      const text = `has installed: false in ${environment.name}, and is left out; a stack does not uninstall it`;
      findings.push({ subject: release.name, text });
      return [];
    });
  });
  const byContext = groupBy(releases, ({ context }) => context);
  const targets = Array.from(byContext, ([context, own]) => ({
    name: slugOf(byContext.size > 1 && context ? `${environment.name}-${context}` : environment.name),
    environment: environment.name,
    context,
    apps: appsOf(own, conversion, findings),
  }));
  return { targets, findings };
}

/** A name that a stack or a target can have. Of a long one the end is kept, where contexts differ. */
export function slugOf(text: string): string {
  const slug = text.toLowerCase().replace(/[^a-z0-9]+/g, '-');
  return slug.slice(-63).replace(/^-|-$/g, '') || 'default';
}

function releaseOf(entry: Release['entry'], state: State, environment: Environment): Release {
  const { fields } = state;
  const context =
    stringAt(fields, 'kubeContext') ||
    stringAt(entry.written, 'kubeContext') ||
    stringAt(fields, 'environments', environment.name, 'kubeContext') ||
    stringAt(fields, 'helmDefaults', 'kubeContext') ||
    environment.context;
  const namespace = stringAt(fields, 'namespace') || stringAt(entry.written, 'namespace') || undefined;
  return { name: stringAt(entry.written, 'name') ?? '', context, namespace, state, entry };
}

function meetsCondition(release: JsonObject, { fields }: State): boolean {
  const condition = stringAt(release, 'condition');
  if (!condition || /^true$/i.test(condition)) return true;
  return valueAt(fields, 'renderedvalues', ...condition.split('.')) === true;
}

function appsOf(all: readonly Release[], conversion: Conversion, findings: Finding[]): ImportedApp[] {
  const converted = all.flatMap((release) => {
    if (all.find(({ name }) => name === release.name) === release) {
      const { app, gaps } = appOf(release, conversion);
      findings.push(...gaps.map((gap) => ({ ...gap, subject: release.name })));
      return { release, app };
    }
    const text = `the release in ${release.namespace} is left out, since two apps cannot share a name: give it another stack`;
    findings.push({ subject: release.name, text, disables: true });
    return [];
  });

  const enabled = converted.filter(({ app }) => app.fields.enabled !== false).map(({ release }) => release);
  const needs = new Map<Release, Release[]>();
  for (const { release } of converted) {
    const found = stringsAt(release.entry.written, 'needs').flatMap((id) => {
      const needed = enabled.find((other) => isNamedBy(other, id));
      const text = `no longer waits for ${id}, which is not an enabled app of the same target`;
      if (!needed) findings.push({ subject: release.name, text });
      return needed ?? [];
    });
    needs.set(release, found);
  }
  addOrderOfFiles(enabled, needs);
  return converted.map(({ release, app }) => {
    const names = needs.get(release)?.map(({ name }) => name) ?? [];
    return { ...app, fields: { ...app.fields, needs: names.length > 0 ? names : undefined } };
  });
}

/** `id` is `[[CONTEXT/]NAMESPACE/]NAME`, and a context may hold slashes. */
function isNamedBy({ name, namespace, context }: Release, id: string): boolean {
  const parts = id.split('/');
  const [wantedName, wantedNamespace, wantedContext] = [parts.pop(), parts.pop(), parts.join('/')];
  const fits = (wanted: string | undefined, actual: string | undefined) => !wanted || wanted === actual;
  return wantedName === name && fits(wantedNamespace, namespace) && fits(wantedContext, context);
}

/** The first releases of each state file come to need the last ones of the file before. */
function addOrderOfFiles(releases: readonly Release[], needs: Map<Release, Release[]>): void {
  let last: Release[] = [];
  for (const own of groupBy(releases, ({ state }) => state).values()) {
    const needed = new Set(own.flatMap((release) => needs.get(release) ?? []));
    for (const release of own) if (needs.get(release)?.length === 0) needs.set(release, last);
    last = own.filter((release) => !needed.has(release));
  }
}

function appOf({ name, context, state, entry, ...release }: Release, conversion: Conversion) {
  const settings = { ...objectAt(state.fields, 'helmDefaults'), ...entry.written };
  const { source, gaps: ofSource } = sourceOf(settings, state, conversion.pathOf);
  const { gaps: ofValues, ...values } = valuesOf(entry, { ...conversion, state });
  const gaps = [...gapsOf(settings), ...ofSource, ...ofValues];
  const namespace = release.namespace ?? conversion.namespaceOf(context);
  if (!namespace) gaps.push({ text: 'has no namespace, and the kubeconfig lacks its context, so default is assumed' });
  const timeout = numberAt(settings, 'timeout');
  const fields = {
    enabled: gaps.some(({ disables }) => disables) ? false : undefined,
    namespace: namespace ?? 'default',
    ...source,
    waitTimeout: timeout ? `${timeout}s` : undefined,
    skipCrds: (source.chart && settings.skipCRDs) || undefined,
    existing: settings.takeOwnership ? 'adopt' : undefined,
  };
  const app: ImportedApp = { name, fields, ...values };
  return { app, gaps };
}
