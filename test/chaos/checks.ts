// What must hold once an app has settled. `own` holds the live objects that are no stranger's, by slot.
import { expect } from 'vitest';
import { findRecord } from '../../src/deploy/index.ts';
import { parseKey } from '../../src/manifest/index.ts';
import { claimSlot, secretPrefix, valueIn, type Wish } from './slots.ts';

const isRecord = (slot: string) => /^\S+ (strake[.-]|sh\.helm\.release\.)/.test(slot);

export function expectObjects(own, wish: Wish): void {
  const values = [...own].filter(([slot]) => !isRecord(slot)).map(([slot, live]) => [slot, valueIn(slot, live)]);
  expect(Object.fromEntries(values), 'the objects are not those that were asked for').toEqual(wish);
}

/** Whether one of the steps in force asks for a slot's object to go. For the claim, it has to consent as well. */
export function mayBeLost(slot: string, steps): boolean {
  if (slot !== claimSlot && !slot.startsWith('Secret ')) return true;
  return steps.some(({ wish, consents }) => !wish[slot] && (consents || slot !== claimSlot));
}

/** What the app is to have after a step: a rollback without consent leaves the claim as it finds it. */
export function withSparedClaim({ wish, verb, consents }, own): Wish {
  const spared = verb === 'rollback' && !consents && !wish[claimSlot] && own.get(claimSlot);
  return spared ? { ...wish, [claimSlot]: valueIn(claimSlot, spared) } : wish;
}

export function expectNothingLeft(own): void {
  expect([...own.keys()], 'the deletion left orphans').toEqual([]);
}

/** The record names exactly the app's objects, and exactly its own parts. Gives the revision's number. */
export async function expectRecord(client, app, own, wish: Wish, isHelm: boolean): Promise<number> {
  const { head, entries, parts, object } = (await findRecord(client, app)) ?? expect.fail('the app has no record');
  const inventory = [...entries.keys()].map(parseKey).map(({ kind, name }) => `${kind} ${name}`);
  expect(inventory.sort(), 'the inventory is wrong').toEqual(Object.keys(wish).sort());
  const last = head.revisions.at(-1);
  expect(last?.status, 'the last revision is not marked as a success').toBe('succeeded');

  const historyOf = ({ number, parts }) =>
    Array.from({ length: parts }, (_, part) => `Secret strake-history.${head.id}.${number}.${part}`);
  const needed = [...[object.metadata.name, ...parts].map((name) => `ConfigMap ${name}`), ...historyOf(last)];
  const named = new Set([...needed, ...head.revisions.flatMap(historyOf)]);
  const stored = [...own.keys()].filter((slot) => / strake[.-]/.test(slot));
  const orphans = stored.filter((slot) => !named.has(slot));
  expect(orphans, 'parts of a record are orphaned').toEqual([]);
  expect(stored, 'parts of the record are missing').toEqual(expect.arrayContaining(needed));

  if (isHelm) expectHelmRecords(own, last.number);
  return last.number;
}

function expectHelmRecords(own, revision: number): void {
  const records = [...own].filter(([slot]) => slot.includes(' sh.helm.')).map(([, live]) => live.metadata.labels);
  const open = records.filter(({ status }) => status !== 'superseded' && status !== 'failed');
  const standings = open.map(({ version, status }) => `${version} ${status}`);
  expect(standings, "Helm's records are wrong").toEqual([`${revision} deployed`]);
}

/** For whatever a process printed. */
export function expectCleanOutput(text: string): void {
  expect(text, 'a process crashed').not.toMatch(/a bug in Strake|(\n|\\n) {4}at /);
  expect(text, "a Secret's value was printed").not.toContain(secretPrefix);
}
