// Moving a cluster from kapp-controller or provider-helm to Strake, and back.
export type { Assessment } from './findings.ts';
export { readJournal } from './journal.ts';
export { moveToStrake } from './move.ts';
export { findPeers } from './peers.ts';
export { type Migration, planMove } from './plan-move.ts';
export { planReturn } from './plan-return.ts';
export { refuseBesidePeers } from './refuse-install.ts';
export { returnToPeers } from './return.ts';
