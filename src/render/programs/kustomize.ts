import { readFileSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { decodeText, isObject, StrakeError } from '../../base/index.ts';
import { parseYaml, toYaml } from '../../manifest/index.ts';
import type { RenderRun } from '../run.ts';
import type { KustomizeStep } from '../steps.ts';
import type { Stream } from '../workspace.ts';
import { inflateCharts, kustomizationTree } from './kustomize-charts.ts';
import { confineKustomization, kustomizationNames } from './kustomize-guard.ts';
import { withProgram } from './program.ts';

const streamFile = 'output-of-the-step-before.yaml';

/** `kustomize build`, without plugins. The output of the step before joins the kustomization's resources. */
export async function runKustomize({ path = '' }: KustomizeStep, run: RenderRun): Promise<string> {
  const { files, stream, context } = run;
  files.require(path);
  const file = kustomizationNames.map((name) => posix.join(path, name)).find((name) => files.kindOf(name) === 'file');
  if (!file) {
    throw new StrakeError(`${path || 'the fetched root'} holds no kustomization.yaml`, {
      code: 'not-found',
      waysOn: ['name its folder in kustomize.path'],
    });
  }
  const { tenantGuard } = context.sources;
  const { folders, chartUsers } = kustomizationTree(path, run);
  const hasCharts = chartUsers.length > 0;
  return withProgram('kustomize', run, async (kustomize) => {
    // A user's own kustomization has the whole file system for its root.
    const only = hasCharts && !tenantGuard ? folders : undefined;
    const root = kustomize.root(files, { writable: tenantGuard || hasCharts || stream !== undefined, only });
    for (const user of chartUsers) await inflateCharts(user, root, run);
    if (stream) addResource(root, file, stream);
    if (tenantGuard) confineKustomization(root, path);
    return kustomize.output(['build', join(root, path)], root);
  });
}

function addResource(root: string, file: string, stream: Stream): void {
  const [kustomization = {}] = parseYaml(decodeText(readFileSync(join(root, file)), file), file);
  const resources = isObject(kustomization) && (kustomization.resources ?? []);
  if (!isObject(kustomization) || !Array.isArray(resources)) {
    throw new StrakeError('a kustomization must be a map, and its resources a list', { code: 'invalid', at: { file } });
  }
  writeFileSync(join(root, posix.dirname(file), streamFile), stream.text, { mode: 0o600 });
  writeFileSync(join(root, file), toYaml({ ...kustomization, resources: [streamFile, ...resources] }));
}
