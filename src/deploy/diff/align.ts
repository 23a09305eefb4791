import { diffArrays } from 'diff';

/** The search costs the square of this, so past it the rest counts as replaced: still correct, though longer to read. */
const maxEdits = 400;

/** A stretch in which two sequences differ, as index ranges whose ends are excluded. One range may be empty. */
export interface Gap {
  before: [start: number, end: number];
  after: [start: number, end: number];
}

export function gapsBetween(before: readonly string[], after: readonly string[]): Gap[] {
  const gaps: Gap[] = [];
  let [nextBefore, nextAfter] = [0, 0];
  const match = (i: number, j: number) => {
    if (i > nextBefore || j > nextAfter) gaps.push({ before: [nextBefore, i], after: [nextAfter, j] });
    nextBefore = i + 1;
    nextAfter = j + 1;
  };
  // Most of a long text lies before its first change or after its last, and needs no search.
  const { head, tail } = commonEnds(before, after, Object.is);
  [nextBefore, nextAfter] = [head, head];
  const [beforeEnd, afterEnd] = [before.length - tail, after.length - tail];
  matchItems(before.slice(head, beforeEnd), after.slice(head, afterEnd), (i, j) => match(head + i, head + j));
  match(beforeEnd, afterEnd);
  return gaps;
}

/** Calls `match` with the two indexes of each item that the sequences have in common, in order. */
function matchItems(before: readonly string[], after: readonly string[], match: (i: number, j: number) => void): void {
  // An item that only one side has can match nothing. Without those, even a rewrite of every line takes no search.
  const [left, right] = [indexesAlsoIn(before, after), indexesAlsoIn(after, before)];
  const same = (i: number | undefined, j: number | undefined) => before[i ?? -1] === after[j ?? -1];
  const runs = diffArrays(left, right, { comparator: same, maxEditLength: maxEdits }) ?? asReplaced(left, right, same);
  let [i, j] = [0, 0];
  for (const { count, added, removed } of runs) {
    if (added) j += count;
    else if (removed) i += count;
    else for (let n = 0; n < count; n++) match(left[i++] ?? 0, right[j++] ?? 0);
  }
}

function indexesAlsoIn(items: readonly string[], others: readonly string[]): number[] {
  const known = new Set(others);
  return items.map((item, index) => (known.has(item) ? index : -1)).filter((index) => index >= 0);
}

type Same<Item> = (one: Item | undefined, other: Item | undefined) => boolean;

/** How many items are the same at the start, and how many more at the end. */
function commonEnds<Item>(left: readonly Item[], right: readonly Item[], same: Same<Item>) {
  const shorter = Math.min(left.length, right.length);
  let [head, tail] = [0, 0];
  while (head < shorter && same(left[head], right[head])) head++;
  while (head + tail < shorter && same(left.at(-1 - tail), right.at(-1 - tail))) tail++;
  return { head, tail };
}

function asReplaced(
  left: number[],
  right: number[],
  same: Same<number>,
): { count: number; added?: boolean; removed?: boolean }[] {
  const { head, tail } = commonEnds(left, right, same);
  return [
    { count: head },
    { count: left.length - head - tail, removed: true },
    { count: right.length - head - tail, added: true },
    { count: tail },
  ];
}
