// What a Package's author and its installer have to say about an App. These rules are applied whenever the App is
// resolved, because an installer can edit the App, and because a change of values reaches the App directly.

import { type AppLike, annotations, appMarks, type Package, type PackageInstall } from '../../api/index.ts';
import { mergeValues, type ValuesFile } from '../../catalog/index.ts';
import { type Ceiling, type ExistingPolicy, existingPolicies, parsePolicy } from '../../deploy/index.ts';
import { builtin } from '../../kube/index.ts';
import { valuesFilesOf, valuesText } from '../packages/secrets.ts';
import type { AppContext, InputReader, PackageOrigin } from './context.ts';

/** The names of the Packages that belong in an App's `PackageOrigin`. */
export function packageNamesOf({ metadata }: AppLike, install: PackageInstall | undefined): string[] {
  const names = [metadata.annotations?.[annotations.packageRefName], install?.spec.packageRef?.refName];
  return [...new Set(names.flatMap((name) => name || []))];
}

/** The strictest of the policies that these Packages' authors allow. */
export function ceilingOf(packages: readonly Package[]): ExistingPolicy | undefined {
  const set = packages.flatMap(({ metadata }) => {
    const text = metadata.annotations?.[annotations.existing];
    return text === undefined ? [] : parsePolicy(text, `the Package ${metadata.name}`);
  });
  return existingPolicies.find((policy) => set.includes(policy));
}

/** From the Packages of the App's version, and from its install's status, which no installer can write. */
export function packageCeilingsOf({ metadata }: AppLike, { install, packages }: PackageOrigin): Ceiling[] {
  const exact = packages.filter(({ spec }) => spec.version === metadata.annotations?.[annotations.packageVersion]);
  // Until the status has it, an App that names no known version is held to every version's ceiling.
  const isKnown = exact.length > 0 || install?.status?.lastAttemptedVersion !== undefined;
  const policies = new Set([ceilingOf(isKnown ? exact : packages), install?.status?.ceiling]);
  return [...policies].flatMap((policy) => (policy ? { policy, setBy: "the Package's author" } : []));
}

/** The installer's values as one text, if the App has an installer. Throws if they do not fit the Package's schema. */
export async function checkedValuesOf(
  { metadata: { namespace, annotations: given = {} } }: AppLike,
  { packages }: PackageOrigin,
  context: Pick<AppContext, 'read' | 'checkValues'>,
): Promise<string | undefined> {
  const { spec } =
    packages.find(
      ({ spec: { refName, version } }) =>
        refName === given[annotations.packageRefName] && version === given[annotations.packageVersion],
    ) ?? {};
  const [own, toCheck] = await Promise.all([
    readFiles(namespace, given[appMarks.values], context),
    spec?.valuesSchema?.openAPIv3 ? readFiles(namespace, given[appMarks.valuesToCheck], context) : undefined,
  ]);
  if (spec && toCheck) await context.checkValues(mergeValues(toCheck), spec);
  return own && valuesText(own);
}

/** `secrets` are names with commas between. Undefined where one is missing, which the render will report. */
async function readFiles(namespace: string | undefined, secrets: string | undefined, reader: InputReader) {
  if (secrets === undefined) return undefined;
  const files: ValuesFile[] = [];
  for (const name of secrets.split(',').filter(Boolean)) {
    const secret = await reader.read(builtin.secret, { namespace, name });
    if (!secret) return undefined;
    files.push(...valuesFilesOf(secret));
  }
  return files;
}
