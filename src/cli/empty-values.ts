import type { InstallDraft } from '../api/index.ts';
import { decodeText, StrakeError } from '../base/index.ts';
import { generatedName, type PackageInstallRequest, readValues } from '../installs/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { isBlank } from '../manifest/index.ts';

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
  throw emptiedValuesFile();
}

export function emptiedValuesFile(): StrakeError {
  return new StrakeError("--values-file is empty, and the install's values would be reset", {
    code: 'needs-consent',
    waysOn: ['check what produced it', 'to take the values away, use --values=false'],
  });
}
