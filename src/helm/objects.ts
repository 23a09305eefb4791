// A rendered release in the engine's terms.
import { type Hook, isConfigDocument, type Predecessor } from '../deploy/index.ts';
import type { Manifest, Resource } from '../manifest/index.ts';
import {
  type ChartHook,
  formatSections,
  parseSections,
  type RenderedChart,
  resourcesIn,
  type Section,
} from '../render/index.ts';
import type { ReleaseName } from './options.ts';

export type Operation = 'install' | 'upgrade' | 'rollback' | 'delete';
export type HookEvent = `${'pre' | 'post'}-${Operation}` | 'test';

const nameAnnotation = 'meta.helm.sh/release-name';
const namespaceAnnotation = 'meta.helm.sh/release-namespace';
const managerLabel = 'app.kubernetes.io/managed-by';

export function manifestsIn({ manifest = '' }: RenderedChart): Manifest[] {
  return parseSections(manifest).flatMap(resourcesIn);
}

/** Without any kapp Config that the chart renders: Helm could not uninstall a release that names a kind which no cluster has. */
export function manifestForHelm({ manifest }: RenderedChart): string | undefined {
  const sections = parseSections(manifest ?? '');
  return sections.some(isConfig) ? formatSections(sections.filter((section) => !isConfig(section))) : manifest;
}

/** Helm's record of a revision, with the kapp Config of a new render added, since Helm's record never holds one. */
export function withConfigOf(record: RenderedChart, { manifest = '' }: RenderedChart): RenderedChart {
  const configs = parseSections(manifest).filter(isConfig);
  return configs.length > 0
    ? { ...record, manifest: (manifestForHelm(record) ?? '') + formatSections(configs) }
    : record;
}

function isConfig(section: Section): boolean {
  return section.text.includes('kapp.k14s.io/v1alpha1') && resourcesIn(section).some(isConfigDocument);
}

function marksOf({ name, namespace }: ReleaseName): Predecessor['marks'] {
  return {
    labels: { [managerLabel]: 'Helm' },
    annotations: { [nameAnnotation]: name, [namespaceAnnotation]: namespace },
  };
}

/** The release's objects, with the label and annotations by which Helm recognises them. */
export function objectsOf(
  rendered: RenderedChart,
  release: ReleaseName,
  extra: Record<string, string> = {},
): Manifest[] {
  const marks = marksOf(release);
  return manifestsIn(rendered).map((manifest) => {
    if (isConfigDocument(manifest)) return manifest;
    const { resource, origin } = manifest;
    const { metadata } = resource;
    const labels = { ...metadata.labels, ...marks.labels };
    const annotations = { ...extra, ...metadata.annotations, ...marks.annotations };
    return { resource: { ...resource, metadata: { ...metadata, labels, annotations } }, origin };
  });
}

/** Whether an object carries Helm's marks for a release. They can be copied: on their own they prove nothing. */
export function isMarkedFor({ metadata }: Resource, { name, namespace }: ReleaseName): boolean {
  const { annotations = {} } = metadata;
  return annotations[nameAnnotation] === name && annotations[namespaceAnnotation] === namespace;
}

export function predecessorOf(records: readonly RenderedChart[], release: ReleaseName): Predecessor {
  return {
    tool: 'Helm',
    namespace: release.namespace,
    resources: records.flatMap(manifestsIn).map(({ resource }) => resource),
    marks: marksOf(release),
  };
}

/** The hooks of an event in the order that they run, each with the entry of the record that it comes from. */
export function hooksFor(
  { hooks = [] }: RenderedChart,
  event: HookEvent,
  present?: RenderedChart,
): Map<Hook, ChartHook> {
  // Helm lists them by kind, and keeps that order among equals.
  const ordered = hooks
    .filter(({ events }) => events?.includes(event))
    .sort((a, b) => (a.weight ?? 0) - (b.weight ?? 0) || Number(a.name > b.name) - Number(a.name < b.name));
  return new Map(
    ordered.flatMap((entry) => {
      const policies = entry.delete_policies?.length ? entry.delete_policies : ['before-hook-creation'];
      const manner = {
        role: `${event} hook`,
        recreate: policies.includes('before-hook-creation'),
        deleteOnSuccess: policies.includes('hook-succeeded'),
        deleteOnFailure: policies.includes('hook-failed'),
        unchanged: present?.hooks?.some(({ manifest }) => manifest === entry.manifest),
      };
      return resourcesIn({ source: entry.path, text: entry.manifest }).map(
        (one) => [{ ...one, ...manner }, entry] as const,
      );
    }),
  );
}

export function hookNamesIn({ hooks = [] }: RenderedChart): string[] {
  return hooks.map(({ kind, name }) => `${kind}/${name}`);
}
