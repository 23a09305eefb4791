// The sources of a stack that are not on this machine, and what each stands for now.
import { StrakeError } from '../../base/index.ts';
import {
  type ChartReference,
  type InputOptions,
  type InputSource,
  isAddress,
  loadChart,
  resolveAddress,
  type Versioned,
  versionedAddress,
  versionedChart,
} from '../../installs/index.ts';
import type { Place } from '../file/shape.ts';
import type { RemoteChart, StackApp } from '../file/stack.ts';
import type { Wanted } from './lock-file.ts';

export interface RemoteSource {
  wanted: Wanted;
  place: Place;
  /** Asks the source which version, digest and commit that is. */
  resolve(options: InputOptions): Promise<InputSource>;
  /** How to ask for its other versions. Undefined for an address of one file. */
  versioned(present: string | undefined, options: InputOptions): Versioned | undefined;
}

export function remoteSourcesOf({ source }: StackApp): RemoteSource[] {
  const { place } = source;
  if (source.format === 'chart') return 'path' in source.chart ? [] : [remoteChart(source.chart, place)];
  return source.files.filter(isAddress).map((address) => remoteFiles(address, place));
}

export function remoteChart(chart: RemoteChart, place: Place): RemoteSource {
  const { name, repository, version } = chart;
  return {
    wanted: {
      chart: withoutLogin(name),
      repository: repository && withoutLogin(repository).replace(/\/+$/, ''),
      version,
    },
    place,
    resolve: async (options) => (await loadChart(chartReferenceOf(chart), options).catch(locatedAt(place))).source,
    versioned: (present, options) => versionedChart(chartReferenceOf(chart), present, options),
  };
}

export function remoteFiles(address: string, place: Place): RemoteSource {
  return {
    wanted: { files: withoutLogin(address) },
    place,
    resolve: (options) => resolveAddress(address, options).catch(locatedAt(place)),
    versioned: (present, options) => versionedAddress(address, present, options),
  };
}

export function chartReferenceOf({ name, insecureSkipTlsVerify, ...fields }: RemoteChart): ChartReference {
  const password = process.env.STRAKE_REPO_PASSWORD;
  return { ...fields, reference: name, password, skipTlsVerify: insecureSkipTlsVerify };
}

/** `postgres 16.x in https://charts.example.com`. */
export function describeWanted(wanted: Wanted): string {
  if ('files' in wanted) return wanted.files;
  const { chart, version, repository } = wanted;
  return [chart, version, repository && `in ${repository}`].filter(Boolean).join(' ');
}

function withoutLogin(address: string): string {
  return address.replace(/(?<=(?:https?|oci|s3):\/\/)[^/]*@/, '');
}

/** Gives an error that has no position of its own that of the stack file's line which led to it. */
export function locatedAt(place: Place): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof StrakeError) || error.at?.line || error.code === 'canceled') throw error;
    const { at, message } = error;
    throw new StrakeError(at ? `${at.file}: ${message}` : message, { ...error, at: place.position, cause: error });
  };
}
