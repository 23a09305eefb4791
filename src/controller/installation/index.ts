// Deploys an App or a Release with its own identity: order, rollbacks, drift, health and deletion.
export {
  authorOf,
  type Deployable,
  type HelmOperations,
  type InstallationStatus,
} from './deployable.ts';
export { diffText } from './dry-run.ts';
export { healthOf } from './health.ts';
export { Installation } from './installation.ts';
