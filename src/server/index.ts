// The dashboard's HTTP API, login and live events.
//
// A feature is a folder of the same name here and in web/src. To add one:
// 1. Name what is sent in FEATURE/wire.ts, as types alone. The pages may import nothing else from src.
// 2. Serve it from a `Hono<ClusterEnv>` that api.ts mounts. `c.var.client` is the user's own, and keys any cache. Where
//    `settings.shared` holds, a user's source gets a tenant's limits. http/ reads bodies, words failures and streams.
// 3. List web/src/FEATURE/routes.ts in web/src/routes.ts. Fetch through web/src/api, and show with web/src/ui.
//
// A browser opens six HTTP/1.1 connections to a host, so a page holds at most two streams, and hidden tabs drop theirs.
// The content security policy allows no `eval` and no other host; a library that adds styles needs `cspNonce`.
// `npx vite build web` rebuilds the pages under a running `strake dashboard`.
export { type DashboardOptions, runDashboard } from './dashboard.ts';
export type { AuthMode } from './wire.ts';
