// Serves the kind App.
export { type AppOrigins, Apps } from './apps.ts';
