// A producer that fails behind `> values.yaml` leaves an empty file, which would reset every value that it held.
import { devNull } from 'node:os';
import { basename } from 'node:path';
import type { InstallDraft } from '../api/index.ts';
import { decodeText, StrakeError } from '../base/index.ts';
import { generatedName, type PackageInstallRequest, readValues } from '../installs/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { isBlank } from '../manifest/index.ts';
import type { ValuesFile } from '../render/index.ts';
import type { EmptyInput } from '../sources/index.ts';

/** By their own names, since the folder may differ from run to run. */
export function emptyFilesAmong(files: readonly ValuesFile[] = []): EmptyInput[] {
  const empty = files.filter(({ name, content }) => name !== devNull && isBlank(decodeText(content, name)));
  return empty.map(({ name }) => ({ name: `the file ${basename(name)}`, holds: 'values' }));
}

export async function refuseEmptiedValuesFile(
  client: KubeClient,
  install: InstallDraft,
  { values }: PackageInstallRequest,
  signal: AbortSignal,
): Promise<void> {
  if (typeof values !== 'string' || !isBlank(values)) return;
  const { namespace = '', name = '' } = install.metadata;
  const own = `Secret/${generatedName({ namespace, name }, 'values')}/`;
  const present = (await readValues(client, install, { signal })).filter((file) => file.name.startsWith(own));
  if (present.every(({ name, bytes }) => isBlank(decodeText(bytes, name)))) return;
  throw new StrakeError("--values-file is empty, and the install's values would be reset", {
    code: 'needs-consent',
    waysOn: ['check what produced it', 'to take the values away, use --values=false'],
  });
}
