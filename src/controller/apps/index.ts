// Serves the kind App.
export { type AppOrigins, appContextOf } from './context.ts';
export { serveApps } from './serve.ts';
