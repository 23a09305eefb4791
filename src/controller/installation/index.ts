// The part of the pipeline that deploys with an app's own identity: drift, health, rollbacks and deletion.
export type { Deployable, InstallationStatus, ManifestShipment, OwnShipment } from './deployable.ts';
export { diffText } from './dry-run.ts';
export { healthOf } from './health.ts';
export { Installation } from './installation.ts';
