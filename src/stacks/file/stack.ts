// A stack as the commands see it: for each target its own apps, with overrides and variables worked in.
import type { JsonObject, JsonPath } from '../../base/index.ts';
import type { ExistingPolicy } from '../../deploy/index.ts';
import type { TextAssignment } from '../../render/index.ts';
import type { Variable } from './references.ts';
import type { Place } from './shape.ts';

export interface Stack {
  name: string;
  file: string;
  /** In the file's order. A file that names none has one, `default`, without a context. */
  targets: Target[];
}

export interface Target {
  name: string;
  context: string | undefined;
  wave: number;
  soakMs: number;
  vars: ReadonlyMap<string, Variable>;
  /** Those that are enabled here, each after all that it needs. */
  apps: StackApp[];
  place: Place;
}

export interface StackApp {
  name: string;
  namespace: string;
  source: AppSource;
  values: ValuesEntry[];
  /** With the apps whose outputs the stack file has it read. */
  needs: string[];
  outputs: ReadonlyMap<string, Output>;
  existing?: ExistingPolicy;
  waitTimeoutMs?: number;
  place: Place;
}

/** Paths are from the working folder. */
export type AppSource =
  | {
      format: 'chart';
      chart: LocalChart | RemoteChart;
      set: TextAssignment[];
      patches: string[];
      skipCrds: boolean;
      place: Place;
    }
  | { format: 'manifests'; files: string[]; place: Place };

export type LocalChart = { path: string };

export type RemoteChart = {
  /** A name in `repository`, else an address or `REPO/NAME`. */
  name: string;
  repository?: string;
  version?: string;
  username?: string;
  caFile?: string;
  insecureSkipTlsVerify?: boolean;
  plainHttp?: boolean;
};

/** A map still has its references, since the outputs among them are known only on a cluster. */
export type ValuesEntry = { place: Place } & ({ file: string } | { map: JsonObject });

export interface Output {
  apiVersion: string;
  kind: string;
  namespace: string;
  name: string;
  path: JsonPath;
  place: Place;
}
