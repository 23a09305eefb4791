// Connection details: fields of deployed objects, published to a Secret or to Vault and kept up to date there.
export { Connections } from './connections.ts';
export { lookUp, type Scope } from './details.ts';
export type { DetailsPublisher } from './publisher.ts';
