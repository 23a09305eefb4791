import { type Resource, toYaml } from '../../manifest/index.ts';
import { printUnmasked, write } from '../output.ts';

/** In a form that `kubectl apply` takes. */
export function printResources(resources: Resource[], flags: { json?: boolean }): void {
  if (flags.json) printUnmasked(JSON.stringify({ apiVersion: 'v1', kind: 'List', items: resources }));
  else write(resources.map((resource) => `---\n${toYaml(resource)}`).join(''));
}
