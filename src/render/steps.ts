import type { InlineSource } from '../sources/index.ts';

/** One entry of an App's `spec.template`. Paths count from the fetched root; `-` names the step before's output. */
export type TemplateStep = YttStep | HelmStep | KustomizeStep | CueStep | SopsStep | KbldStep;

export interface YttStep {
  kind: 'ytt';
  paths?: string[];
  inline?: InlineSource;
  valuesFrom?: ValuesSource[];
  fileMarks?: string[];
  ignoreUnknownComments?: boolean;
}

export interface HelmStep {
  kind: 'helmTemplate';
  name?: string;
  namespace?: string;
  path?: string;
  valuesFrom?: ValuesSource[];
  /** Absent: what is built into Helm. */
  kubernetesVersion?: OrLive<string>;
  kubernetesAPIs?: OrLive<string[]>;
}

export interface KustomizeStep {
  kind: 'kustomize';
  path?: string;
}

export interface CueStep {
  kind: 'cue';
  paths?: string[];
  valuesFrom?: ValuesSource[];
  inputExpression?: string;
  outputExpression?: string;
}

export interface SopsStep {
  kind: 'sops';
  keyType: 'age' | 'pgp';
  secretName: string;
  paths?: string[];
}

export interface KbldStep {
  kind: 'kbld';
  paths?: string[];
  /** Leaves an image that no lock or override names as it is, so that no registry is asked. */
  lockedOnly?: boolean;
}

/** A fact that the spec states, or leaves to be looked up when nothing is `given`. */
export interface OrLive<Value> {
  given?: Value;
}

export type ValuesSource =
  | { from: 'Secret' | 'ConfigMap'; name: string }
  | { from: 'path'; path: string }
  /** A file that the caller has read. No App's spec can name one. */
  | { from: 'file'; file: { name: string; content: Uint8Array | string; secret?: boolean } }
  | { from: 'downwardAPI'; items: DownwardItem[] };

/** `key` is where the value goes, as nested keys. */
export type DownwardItem = { key: string[] } & (
  | { fact: 'metadata'; field: string[] }
  | ({ fact: 'kubernetesVersion' | 'kappControllerVersion' } & OrLive<string>)
  | ({ fact: 'kubernetesAPIs' } & OrLive<string[]>)
);

/** The path that stands for the output of the step before. */
export const streamPath = '-';
