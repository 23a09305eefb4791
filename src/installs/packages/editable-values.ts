// The part of a Release's values that a user edits: those in its spec, else those in a Secret of its own.

import { keyedData, type Release, type ValueSource } from '../../api/index.ts';
import { decodeText, type JsonObject } from '../../base/index.ts';
import { mergeValues, type ValuesFile } from '../../catalog/index.ts';
import { builtin, type KubeClient } from '../../kube/index.ts';
import { type Resource, toYaml } from '../../manifest/index.ts';
import { readReleaseValues } from '../desired/release-values.ts';
import { generatedName } from './generated.ts';
import { secretOf } from './secrets.ts';

type Parameters = Release['spec']['forProvider'];

export interface EditableValues {
  text: string;
  /** Whether the text lies in a Secret, and not in the spec. */
  secret: boolean;
  /** The key of the Release's own Secret that is in use. */
  key?: string;
  /** The files that apply besides, and count as defaults. */
  inherited: (ValuesFile & { secret?: boolean })[];
  /** Names all other places that values come from. */
  others: string[];
}

/** Values that are written into the spec win over any file, so they are edited where they are. */
export function hasInlineValues({ values }: Parameters): boolean {
  return Object.keys(values ?? {}).length > 0;
}

const isOwn = (source: ValueSource, secret: string) => source.secretKeyRef?.name === secret;

/** `namespace` is where a cluster-scoped Release has its Secret. */
export async function readEditableValues(
  client: KubeClient,
  live: Release,
  namespace: string,
  signal: AbortSignal,
): Promise<EditableValues> {
  const { forProvider } = live.spec;
  const { valuesFrom = [], set = [] } = forProvider;
  const name = generatedName({ namespace, name: live.metadata.name }, 'values');
  const own = hasInlineValues(forProvider) ? undefined : valuesFrom.find((source) => isOwn(source, name));
  const rest = valuesFrom.filter((source) => source !== own);
  const { values } = await readReleaseValues(
    { ...live, spec: { forProvider: { chart: {}, valuesFrom: rest } } },
    { read: (type, name) => client.get(type, name, { signal }) },
  );
  const key = own && (own.secretKeyRef?.key || 'values.yaml');
  const bytes = key && keyedData(await client.get(builtin.secret, { namespace, name }, { signal }))?.data[key];
  return {
    text: hasInlineValues(forProvider) ? toYaml(forProvider.values ?? {}) : bytes ? decodeText(bytes, name) : '',
    secret: !hasInlineValues(forProvider),
    key,
    inherited: values.map(({ name, content, secret }) => ({ name, bytes: Buffer.from(content), secret })),
    others: [...values.map(({ name }) => name), ...(set.length > 0 ? ['spec.forProvider.set, which wins'] : [])],
  };
}

export interface ValuesPlan {
  parameters: Pick<Parameters, 'values' | 'valuesFrom'>;
  /** `during` also has the key that the Release uses until it is changed. */
  secret?: { during?: Resource; after: Resource };
}

/**
 * New values go under a new key, so that one write to the Release brings them in together with its chart. Changed in
 * place, they would be deployed with the old chart first.
 */
export function planValues(
  install: { namespace: string; name: string },
  text: string | undefined,
  present?: { live: Release; values: EditableValues },
): ValuesPlan {
  const { live, values: kept } = present ?? {};
  const fileOf = (name: string, text: string) => ({ name, bytes: Buffer.from(text) });
  if (text === undefined || text === (kept?.text ?? '')) return { parameters: {} };
  if (live && hasInlineValues(live.spec.forProvider)) {
    return { parameters: { values: mergeValues([fileOf('values', text)]) satisfies JsonObject } };
  }
  const name = generatedName(install, 'values');
  const file = fileOf(kept?.key ? `values-${(live?.metadata.generation ?? 0) + 1}.yaml` : 'values.yaml', text);
  const inUse = kept?.key && kept.key !== file.name ? fileOf(kept.key, kept.text) : undefined;
  const namespace = live && !live.metadata.namespace ? install.namespace : undefined;
  const others = live?.spec.forProvider.valuesFrom?.filter((source) => !isOwn(source, name)) ?? [];
  return {
    parameters: { valuesFrom: [...others, { secretKeyRef: { name, namespace, key: file.name } }] },
    secret: { during: inUse && secretOf(install, 'values', [inUse, file]), after: secretOf(install, 'values', [file]) },
  };
}
