// The API client: auth, discovery, transport, retry, list and watch.
export type {
  Discovery,
  KubeClient,
  ListOptions,
  ObjectName,
  ResourceType,
  TokenProvider,
  WatchEvent,
} from './api.ts';
export {
  ApiError,
  alreadyExists,
  hasStatus,
  isUnansweredWebhook,
  unlessForbidden,
  unlessOutOfReach,
  wasReplaced,
} from './api-error.ts';
export { builtin } from './builtin.ts';
export { type ClientOptions, createClient } from './client.ts';
export {
  type Connection,
  connectionFromText,
  loadConnection,
  loadKubeconfig,
  resolveConnection,
} from './connection.ts';
export { credentialsFromTokens } from './credentials.ts';
export { type ExecPlugin, type Kubeconfig, parseKubeconfig } from './kubeconfig.ts';
export { apiVersionOf, objectPath } from './paths.ts';
export type { RequestRecord } from './requester.ts';
