import { resolve } from 'node:path';
import type { Readable } from 'node:stream';
import type { AppRef } from '../../deploy/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import type { Manifest } from '../../manifest/index.ts';
import type { Mask } from '../../mask/index.ts';
import type { ValuesFile } from '../../render/index.ts';
import type { Cache, SourceContext } from '../../sources/index.ts';

/** What reading a user's inputs needs from the program around it. Inputs are read with the rights of this process. */
export interface InputOptions {
  /** Gets every secret that is decrypted or sent as a login. */
  mask: Mask;
  signal: AbortSignal;
  /** The folder that relative paths count from; by default the working folder. */
  baseDir?: string;
  /** What the path `-` reads. Without it, that path is an error. */
  stdin?(): Readable;
  /** `debug` is a line for each request of a download. */
  onNotice?(level: 'warning' | 'notice' | 'debug', text: string): void;
  /** Loads that are given the same cache share their downloads. */
  cache?: Cache;
  /** Wraps each download, so that its progress can be shown. */
  withProgress?<Result>(sources: SourceContext, fetch: (shown: SourceContext) => Promise<Result>): Promise<Result>;
}

export interface ManifestOptions extends InputOptions {
  /** A chart among the inputs is rendered with the app's name and namespace. */
  appName: string;
  namespace: string;
  /** Tells such a chart the cluster's version and APIs, and answers its lookups. */
  client?: KubeClient;
  /** Consent to an input without resources. */
  allowEmpty?: boolean;
  /**
   * Data values for ytt templates, and values for a chart. With this option, even as an empty list, templates are
   * rendered together with the other plain files, as by one run of ytt. Without it, a local template is an error.
   */
  values?: readonly ValuesFile[];
  /** The `sources` of an earlier load of the same references. Each is then fetched exactly as it was. */
  pins?: readonly (InputSource | undefined)[];
  /**
   * The app whose last revision is taken in place of a run of Helm or kustomize, if it was made from the same inputs.
   * The caller must deploy all the manifests, into the namespaces that they name, and with their `memo`.
   */
  history?: {
    client: KubeClient;
    app: AppRef;
    /** What the same inputs have just given for another cluster. It is taken where this app's revision will not do. */
    rendered?: { manifests: Manifest[]; emptyFiles: string[]; memo?: object };
  };
}

/** Where an input came from, and what its tag, branch or range stood for. */
export type InputSource = {
  /** The path as it was given, or the address without its login. */
  name: string;
  /** A chart's version, an image's tag or a git ref. */
  version?: string;
  commit?: string;
  /** `sha256:…` of a chart, an image or a download. */
  digest?: string;
};

/** Where a path that the user gave is on this machine. */
export function localPath(path: string, { baseDir }: InputOptions): string {
  return baseDir ? resolve(baseDir, path) : path;
}
