import type { Dice } from '../support/dice.ts';
import { chooseWish, claimSlot } from './slots.ts';

function chooseTrouble(dice: Dice) {
  return {
    /** The share of requests that meet a fault. */
    faults: dice.pick([0.05, 0.15, 0.3]),
    /** The share of writes to an object that find a stranger in its place. */
    supplanting: dice.pick([0, 0, 0.25]),
    /** A stranger under a name of its own, with the labels of an object or of the record. */
    decoy: dice.pick([undefined, 'object', 'record']),
    /** At this write a command gets the signal, and the controller its next step. */
    interruptAt: 1 + dice.below(14),
    signal: dice.pick(['SIGKILL', 'SIGKILL', 'SIGINT']),
    /** Two commands run at once. */
    twice: dice.chance(0.1),
  };
}

/**
 * The steps of an app's life, from a deploy to a deletion. One that `settles` is seen through and checked; the others
 * are left as the trouble leaves them. A rollback goes `to` an earlier step that settled, so there is none in a life
 * that `keepsOne` revision. Only a step that `consents` may lose the claim.
 */
export function chooseStory(dice: Dice, slots: string[]) {
  const steps = [];
  let settled = [];
  const last = 2 + dice.below(2);
  const keepsOne = dice.chance(0.2);
  for (let number = 0; number <= last; number++) {
    const step = { number, keepsOne, verb: 'deploy', trouble: chooseTrouble(dice), settles: dice.chance(0.6) };
    step.consents = dice.chance(0.3);
    if (number === last || (number === 1 && last === 3 && dice.chance(0.2))) {
      // An object that is being deleted takes no new spec, so every deletion is seen through.
      steps.push({ ...step, verb: 'delete', wish: {}, settles: true, consents: true });
      settled = [];
    } else if (settled.length > 0 && number > 1 && !keepsOne && dice.chance(0.7)) {
      const [to] = settled;
      steps.push({ ...to, ...step, verb: 'rollback', to });
    } else {
      // Every life is checked at least once, however slow the controller is to begin.
      step.settles ||= number === last - 1 && settled.length === 0;
      const wish = chooseWish(dice, slots);
      // A deploy that drops the claim without consent is refused, so it cannot be seen through.
      step.consents ||= step.settles && !wish[claimSlot];
      steps.push({ ...step, wish, isLarge: dice.chance(0.1), hasHook: dice.chance(0.5) });
      if (step.settles) settled.push(steps.at(-1));
    }
  }
  return steps;
}
