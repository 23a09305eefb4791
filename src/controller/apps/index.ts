// Serves the kind App.
export { type AppGuard, Apps, type Rehearsal } from './apps.ts';
