// Apart from the code that reads it, whose declarations name libraries that a user's project does not have.
import type { JsonObject } from '../base/index.ts';
import type { Manifest, Resource } from '../manifest/index.ts';

/** Manifests or plain objects, or a chart. */
export type Input = readonly (Manifest | Resource)[] | ChartInput;

/** A chart to deploy as a Helm release of the app's name. It needs the `helm` program, as the command line does. */
export interface ChartInput {
  /** What `--chart` takes: a folder, an archive, a URL, `oci://…`, a path in git, or a name in `repository`. */
  chart: string;
  repository?: string;
  /** A version or a range; by default the highest. */
  version?: string;
  /** Values, and paths of files of values, which sops may have encrypted. The later wins. */
  values?: JsonObject | readonly (JsonObject | string)[];
  username?: string;
  password?: string;
}
