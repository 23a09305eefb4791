import {
  type App,
  carvel,
  helmKinds,
  isReleasePaused,
  type PackageInstall,
  type PackageRepository,
  type Release,
} from '../../api/index.ts';
import { valueAt } from '../../base/index.ts';
import type { Served } from '../../controller/index.ts';
import type { ResourceType } from '../../kube/index.ts';
import type { LiveObject } from '../../manifest/index.ts';
import { listServed } from '../install/presence.ts';
import type { Work } from '../install/work.ts';
import type { Peer } from './peers.ts';

export type Install = App | PackageInstall | PackageRepository | Release;

/** The objects of the peers' kinds. */
export interface Installs {
  apps: App[];
  packageInstalls: PackageInstall[];
  repositories: PackageRepository[];
  releases: Release[];
}

export async function listInstalls({ client, signal }: Work, peers: readonly Peer[]): Promise<Installs> {
  const list = async <Item extends Served>(peer: Peer['name'], type: ResourceType) =>
    peers.some(({ name }) => name === peer) ? listServed<Item>(client, type, { signal }) : [];
  const [apps, packageInstalls, repositories, ...releases] = await Promise.all([
    list<App>('kapp-controller', carvel.app),
    list<PackageInstall>('kapp-controller', carvel.packageInstall),
    list<PackageRepository>('kapp-controller', carvel.packageRepository),
    list<Release>('provider-helm', helmKinds.clusterRelease),
    list<Release>('provider-helm', helmKinds.release),
  ]);
  return { apps, packageInstalls, repositories, releases: releases.flat() };
}

export function allOf({ apps, packageInstalls, repositories, releases }: Installs): Install[] {
  return [...apps, ...packageInstalls, ...repositories, ...releases];
}

export const isApp = (object: LiveObject): object is App => object.kind === carvel.app.kind;
export const isRelease = (object: LiveObject): object is Release => object.kind === helmKinds.release.kind;

/** No controller deploys it, old or new. */
export function isOnHold(object: LiveObject): boolean {
  return isRelease(object)
    ? isReleasePaused(object)
    : Boolean(valueAt(object, 'spec', 'paused') || valueAt(object, 'spec', 'canceled'));
}
