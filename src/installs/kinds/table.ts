import type { Kind } from '../install.ts';
import type { InstallKind } from '../summary.ts';
import { app } from './app.ts';
import { direct } from './direct.ts';
import { helm } from './helm.ts';
import { packageInstall } from './package-install.ts';
import { record } from './record.ts';
import { clusterRelease, release } from './release.ts';

export const kinds: Record<InstallKind, Kind> = {
  packageInstall,
  app,
  release,
  clusterRelease,
  cli: direct,
  helm,
  record,
};

export const installKinds = Object.keys(kinds) as InstallKind[];
