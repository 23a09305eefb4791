import { join } from 'node:path';
import { type JsonObject, objectAt, StrakeError } from '../base/index.ts';
import type { ValuesFile } from '../catalog/index.ts';
import { chartSchema } from '../catalog/index.ts';
import { parseYaml } from '../manifest/index.ts';
import { type RenderContext, type Rendered, type RenderJobs, render, type TemplateStep } from '../render/index.ts';
import type { SourceContext } from '../sources/index.ts';
import { renderYtt } from '../ytt/index.ts';

export interface BuildSettings {
  /** For a package that cannot be rendered from its defaults, or whose defaults leave images out. */
  values?: ValuesFile;
  skipValidation?: boolean;
}

/** What templates are told of a cluster while there is none. */
const assumedKubernetes = 'v1.34.0';

function contextFor(sources: SourceContext, ytt: RenderJobs['ytt']): RenderContext {
  const absent = (kind: string) => (name: string) =>
    Promise.reject(new StrakeError(`a release cannot read the ${kind} ${name} of a cluster`, { code: 'unsupported' }));
  return {
    app: { name: 'release', namespace: 'default', uid: '00000000-0000-0000-0000-000000000000' },
    sources: { ...sources, readSecret: absent('Secret'), readConfigMap: absent('ConfigMap') },
    cluster: { version: async () => assumedKubernetes, apis: async () => ({ groupVersions: [], kinds: [] }) },
    jobs: { ytt },
  };
}

/** The step that an install's values go to. */
function valuesStep(steps: readonly TemplateStep[]) {
  return steps.find((step) => step.kind === 'ytt' || step.kind === 'helmTemplate');
}

/** Renders a folder as an install would, with no cluster. */
export function renderLocally(
  folder: string,
  steps: readonly TemplateStep[],
  { values, skipValidation }: BuildSettings,
  sources: SourceContext,
): Promise<Rendered> {
  const taker = values && valuesStep(steps);
  const given = { from: 'Secret', name: values?.name ?? '' } as const;
  const withValues = steps.map((step) =>
    taker && step === taker ? { ...taker, valuesFrom: [...(taker.valuesFrom ?? []), given] } : step,
  );
  const context = contextFor(sources, async (request) => renderYtt({ ...request, skipValidation }).stream);
  const readSecret = async (name: string) =>
    values && name === values.name ? { data: { values: values.bytes } } : context.sources.readSecret?.(name);
  return render(
    { folder, contentId: '', steps: withValues },
    { ...context, sources: { ...context.sources, readSecret } },
  );
}

/** The OpenAPI schema of the values that an install may give, if the templates declare any. */
export async function valuesSchemaOf(
  folder: string,
  steps: readonly TemplateStep[],
  sources: SourceContext,
): Promise<JsonObject | undefined> {
  const taker = valuesStep(steps);
  if (taker?.kind !== 'ytt') return taker && chartSchema(join(folder, taker.path ?? ''));
  const context = contextFor(sources, async (request) => renderYtt({ ...request, inspect: 'schema' }).stream);
  const { output } = await render({ folder, contentId: '', steps: steps.slice(0, steps.indexOf(taker) + 1) }, context);
  const schema = objectAt(parseYaml(output.text, output.name), 0, 'components', 'schemas', 'dataValues');
  return schema?.type ? schema : undefined;
}
