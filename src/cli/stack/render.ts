import type { Command } from 'commander';
import { toYaml } from '../../manifest/index.ts';
import { renderStack } from '../../stacks/index.ts';
import { commaList } from '../flags.ts';
import { inputOptions } from '../input-options.ts';
import { interruptSignal } from '../interrupt.ts';
import { printNotice, printUnmasked, write } from '../output.ts';
import { addStackFlags, type StackFlags, selectionOf, stackOf } from './flags.ts';
import { inStackTerms } from './options.ts';

export function define(command: Command): void {
  addStackFlags(command)
    .option('--kube-version <version>', "the version of Kubernetes to render charts for (default: Helm's own)")
    .option('--api-versions <versions>', 'APIs that the cluster is taken to serve', commaList)
    .action(async () => {
      const flags = command.optsWithGlobals<StackFlags & { kubeVersion?: string; apiVersions?: string[] }>();
      const { kubeVersion: kubernetesVersion, apiVersions } = flags;
      const options = {
        ...inputOptions(flags, interruptSignal()),
        withProgress: undefined,
        kubernetesVersion,
        apiVersions,
      };
      const apps = await renderStack(await stackOf(flags), { ...options, selection: selectionOf(flags) }).catch(
        (error) => Promise.reject(inStackTerms(error)),
      );
      const unknown = [...new Set(apps.flatMap(({ unknown }) => unknown))];
      if (unknown.length > 0)
        printNotice(
          'notice',
          `only a cluster knows outputs, so their references stay in the text: ${unknown.join(', ')}`,
        );
      // The objects are what was asked for, Secrets included.
      for (const { target, app, namespace, resources } of apps) {
        const heading = `---\n# Target: ${target}, app: ${app}, namespace: ${namespace}\n`;
        if (flags.json) printUnmasked(JSON.stringify({ type: 'rendered', target, app, namespace, resources }));
        else for (const resource of resources) write(heading + toYaml(resource));
      }
    });
}
