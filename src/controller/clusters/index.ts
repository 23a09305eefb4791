// Where apps go and as whom: service accounts, kubeconfigs, and one shared watch for each kind in a cluster.
export type { Cluster } from './cluster.ts';
export { Clusters, type Destination } from './clusters.ts';
export { SharedFeed } from './feed.ts';
export type { CacheEntry, Subscription } from './metadata-cache.ts';
