// The one decision on whether an object may be destroyed, whichever step wants that. It reads nothing.
import { counted, StrakeError, type WayOn } from '../../base/index.ts';
import { identityOf, type Key, keyOf, type LiveObject, nameOf, parseKey } from '../../manifest/index.ts';
import { runsToAnEnd } from '../kinds.ts';
import { asksToBeKept } from '../prepare/annotations.ts';
import type { Tenure } from '../record/record.ts';

/** Something that holds data, and would go with an object. It can be the object itself. */
export interface Data {
  key: Key;
  /** It is annotated to be kept. */
  kept?: boolean;
  /** Why it counts as data, where its kind does not say. */
  note?: string;
}

export interface Destruction {
  /**
   * `remove`: a prune, or the app's deletion. `replace`: it is deleted to be made anew. `scale down`: it stays, and some
   * of its claims go. `rerun hook` and `clean up hook`: a hook's delete policy, before and after its run.
   */
  act: 'remove' | 'replace' | 'scale down' | 'rerun hook' | 'clean up hook';
  live: LiveObject;
  tenure: Tenure;
  data: readonly Data[];
}

export interface Consent {
  allowDataLoss?: boolean | readonly Key[];
  /** A rollback has to get through, so it leaves data standing where a deploy would stop and ask. */
  rollback?: boolean;
}

export type Ruling =
  | { outcome: 'destroy' }
  /** `release`: it stays and leaves the app. `spare`: it stays as it is, and the run goes on. `refuse`: the plan fails. */
  | { outcome: 'release' | 'spare' | 'refuse'; reason: string; lacksConsent?: boolean };

export const keptOnRequest = 'it is annotated to be kept';

export function gate(destruction: Destruction, { allowDataLoss = false, rollback }: Consent): Ruling {
  const { act, live, data } = destruction;
  const isOptional = act === 'rerun hook' || act === 'clean up hook' || (rollback === true && data.length > 0);
  const reason = protectionOf(destruction);
  if (reason) return { outcome: act === 'remove' ? 'release' : isOptional ? 'spare' : 'refuse', reason };
  const mayGo = ({ key }: Data) => (typeof allowDataLoss === 'boolean' ? allowDataLoss : allowDataLoss.includes(key));
  if (data.every(mayGo)) return { outcome: 'destroy' };
  return {
    outcome: isOptional ? 'spare' : 'refuse',
    reason: describeLoss(keyOf(identityOf(live)), data, 'would be'),
    lacksConsent: true,
  };
}

/** What keeps an object standing whatever the consent. */
function protectionOf({ act, live, tenure, data }: Destruction): string | undefined {
  // A Job or a Pod can only run again as a new one, and a hook that is not run would leave its work undone.
  const mustRunAgain = act === 'rerun hook' && runsToAnEnd(identityOf(live));
  if (act !== 'scale down' && !mustRunAgain && asksToBeKept(live)) return keptOnRequest;
  if (act !== 'scale down' && tenure === 'inherited') return 'it was there before the app';
  const kept = data.find((one) => one.kept);
  return kept && `${nameOf(parseKey(kept.key))} would go with it, and is annotated to be kept`;
}

const mostNamed = 10;

export function describeLoss(holder: Key, data: readonly Data[], verb: 'is' | 'would be'): string {
  if (data.every(({ key, note }) => key === holder && !note)) return `its data ${verb} lost`;
  const names = data.map(({ key, note }) => `${nameOf(parseKey(key))}${note ? ` (${note})` : ''}`);
  const more = names.length > mostNamed ? ` and ${names.length - mostNamed} more` : '';
  return `the data in ${names.slice(0, mostNamed).join(', ')}${more} ${verb} lost`;
}

/** A destruction that the gate has refused. */
export interface Refused extends Destruction {
  reason: string;
  lacksConsent?: boolean;
}

export function refusalError(refused: readonly Refused[]): StrakeError {
  const some = (test: (one: Refused) => unknown, ...waysOn: WayOn[]) => (refused.some(test) ? waysOn : []);
  const isData = refused.every(({ lacksConsent }) => lacksConsent);
  const what = isData ? 'whose data would be lost' : 'that may not be destroyed';
  return new StrakeError(`the plan needs consent for ${counted(refused.length, 'object')} ${what}`, {
    code: 'needs-consent',
    details: refused.map(
      ({ act, live, reason }) => `${act === 'remove' ? 'delete' : act} ${nameOf(identityOf(live))}: ${reason}`,
    ),
    waysOn: [
      ...some(
        ({ act }) => act === 'remove',
        'put it back into the manifests',
        'keep it outside the app: annotate the live object with kapp.k14s.io/delete-strategy=orphan',
      ),
      ...some(({ act }) => act !== 'remove', 'restore the old value'),
      ...some(
        ({ live, data, lacksConsent }) => !lacksConsent && (asksToBeKept(live) || data.some(({ kept }) => kept)),
        'take helm.sh/resource-policy or kapp.k14s.io/delete-strategy off the live object',
      ),
      ...some(({ tenure }) => tenure === 'inherited', { kind: 'adopt', goal: 'allow deleting it' }),
      ...some(({ lacksConsent }) => lacksConsent, { kind: 'allowDataLoss', goal: 'let the data go' }),
    ],
  });
}
