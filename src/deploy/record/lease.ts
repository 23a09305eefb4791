import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { systemCodeOf } from '../../base/index.ts';
import { shortDigest } from '../digest.ts';

/** After this long without renewal, others take the lease. With the clock's coarseness and a poll, that is under 15 s. */
const expiresAfterMs = 12_000;
/** After this long without renewal, the holder stops writing. The gap covers requests already on their way. */
export const validForMs = 8_000;
export const renewEveryMs = 2_500;

export interface LeaseHolder {
  host: string;
  pid: number;
}

export interface Lease {
  holder: LeaseHolder;
  /** By the API server's clock, so that clients need not agree on the time. */
  renewedAt: number;
  /** Equal for two processes only if they can see each other's process ids. */
  processTable?: string;
}

export function newLease(serverTime: number): Lease {
  return { holder: { host: hostname(), pid: process.pid }, renewedAt: serverTime, processTable: processTable() };
}

export function hasExpired(lease: Lease, serverTime: number): boolean {
  // A renewal far in the future comes from a backup of a cluster with another clock.
  return Math.abs(serverTime - lease.renewedAt) > expiresAfterMs;
}

/** True only where it is certain: the holder ran on this machine, and its process is gone. */
export function holderIsDead(lease: Lease): boolean {
  if (!lease.processTable || lease.processTable !== processTable()) return false;
  try {
    process.kill(lease.holder.pid, 0);
    return false;
  } catch (error) {
    return systemCodeOf(error) === 'ESRCH';
  }
}

function processTable(): string | undefined {
  try {
    return shortDigest(
      hostname() + readFileSync('/proc/sys/kernel/random/boot_id') + readlinkSync('/proc/self/ns/pid'),
    );
  } catch {
    return undefined;
  }
}
