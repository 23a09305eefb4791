// `diff` of an install that exists or is declared in a file, as opposed to manifests or a chart that the flags name.
import { appWording, releaseWording } from '../api/index.ts';
import { formatPosition, isObject, StrakeError, statUserFile, worded } from '../base/index.ts';
import {
  declaredKindOf,
  type InstallKind,
  noSuchInstall,
  type PreviewOptions,
  previewDeclared,
  previewInstall,
} from '../installs/index.ts';
import type { KubeClient } from '../kube/index.ts';
import type { Manifest, Resource } from '../manifest/index.ts';
import { type Document, readDocuments, standInOf } from './app-file.ts';
import { evaluators } from './evaluators.ts';
import { usage } from './flags.ts';
import { userSourceContext } from './input-options.ts';
import { callerOf, findNamed } from './named-install.ts';
import { printWarning, showPlan } from './show-diff.ts';
import type { SpecFlags } from './spec-flags.ts';

export interface InstallDiffFlags extends SpecFlags {
  app?: string;
  namespace?: string;
  kind?: InstallKind;
  version?: string;
  json?: boolean;
  markdown?: boolean;
  debug?: boolean;
}

/** Prints what would change, and says whether there is anything. */
export async function diffInstall(client: KubeClient, flags: InstallDiffFlags, signal: AbortSignal): Promise<boolean> {
  const documents = await readDocuments(flags.spec ?? [], signal);
  const declared = findDeclared(documents, flags);
  const options = { ...previewOptionsOf(flags, signal), unwritten: documents.flatMap((one) => standInOf(one) ?? []) };
  const { kind, preview } = declared
    ? {
        kind: declared.kind,
        preview: previewDeclared(
          callerOf(client, signal),
          {
            ...declared,
            namespace: declared.manifest.resource.metadata.namespace || flags.namespace || client.namespace,
          },
          options,
        ),
      }
    : await previewNamed(client, flags, options);
  const found = await preview.catch((error) => {
    // Its spec, and no flag of this command, says what the controller may do.
    const wording = wordings[kind];
    throw wording ? worded(error, wording) : error;
  });
  return showPlan(found.client, found.app, found.plan, flags);
}

const wordings: Partial<Record<InstallKind, typeof appWording>> = {
  app: appWording,
  packageInstall: appWording,
  release: releaseWording,
  clusterRelease: releaseWording,
};

export function previewOptionsOf(flags: InstallDiffFlags, signal: AbortSignal): PreviewOptions {
  const { from: folder, ref: gitRef, version, controllerNamespace: systemNamespace } = flags;
  if (folder !== undefined) statUserFile(folder);
  const sources = userSourceContext(flags, signal);
  return { sources, evaluators, onEvent: printWarning, folder, gitRef, version, systemNamespace };
}

async function previewNamed(client: KubeClient, flags: InstallDiffFlags, options: PreviewOptions) {
  const { app, kind, namespace = client.namespace } = flags;
  if (!app) throw usage('the install has no name', 'name it with -a, or give its App or Release with --spec');
  const install = await findNamed(client, { ...flags, app }, options.sources.signal);
  if (!install) throw noSuchInstall({ kind, namespace, name: app });
  if (flags.spec && !install.controlled)
    throw usage(`the ${install.title} has no spec, so --spec is of no use`, 'give its manifests with -f');
  return { kind: install.summary.kind, preview: previewInstall(install, options) };
}

/** Undefined where the files declare no install, and so only change what the named one reads. */
function findDeclared(documents: readonly Document[], flags: InstallDiffFlags) {
  const declared = documents.flatMap(({ value, origin }) => {
    const resource = isObject(value) && isObject(value.metadata) && (value as Resource);
    const kind = resource && declaredKindOf(resource);
    return resource && kind ? { kind, manifest: { resource, origin } satisfies Manifest } : [];
  });
  if (flags.spec && declared.length === 0 && !(flags.app && documents.some(standInOf))) {
    throw new StrakeError('the files hold no App, PackageInstall or Release', {
      code: 'usage',
      waysOn: ['to compare them with an app of their own, name it: strake diff -a NAME -f PATH'],
    });
  }
  const [found, second] = declared.filter(({ kind, manifest: { resource } }) => {
    const { name, namespace = flags.namespace } = resource.metadata;
    return (
      name === (flags.app ?? name) && namespace === (flags.namespace ?? namespace) && kind === (flags.kind ?? kind)
    );
  });
  if (declared.length === 0 || (found && !second)) return found;
  throw new StrakeError(second ? 'the files hold more than one install' : 'the files do not hold that install', {
    code: 'usage',
    details: declared.map(({ manifest: { resource, origin } }) => {
      const { namespace, name } = resource.metadata;
      return `${formatPosition(origin.at())} is the ${resource.kind} ${namespace ? `${namespace}/` : ''}${name}`;
    }),
    waysOn: ['pick one by its name and namespace'],
  });
}
