// What operators mean by the words in their condition types, reasons and phases.

/** `NotReady`, `not_ready` and `Not ready` all give `not`, `ready`. */
function wordsOf(text: string): string[] {
  return text
    .replace(/([a-z\d])([A-Z])|([A-Z])(?=[A-Z][a-z])/g, '$1$3 $2')
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean);
}

const setOf = (words: string) => new Set(words.split(/\s+/));

const trouble = setOf(`error errors errored err fail failed failing failure failures faulted faulty degraded invalid
  unhealthy unavailable unreachable unschedulable unrecoverable unstable unsuccessful broken crashed backoff aborted
  rejected denied refused forbidden stalled stuck blocked conflict conflicted missing lost expired timeout exceeded
  canceled cancelled disconnected offline down red critical fatal terminal noncompliant inconclusive`);

const work = setOf(`pending progressing progress inprogress reconciling processing waiting creating provisioning
  initializing initialising initiating installing deploying starting bootstrapping preparing configuring building
  applying updating upgrading migrating restarting restoring recovering scaling resizing rolling issuing syncing
  connecting validating verifying promoting finalizing finalising stopping pausing resuming terminating deleting
  uninstalling retrying`);

/** As a phase these mean that work remains. As part of a condition's type they could mean anything. */
const unfinished = setOf('new init queued submitted unknown unready notready incomplete partial yellow outofsync');

const rest = setOf('paused suspended stopped hibernated hibernating halted');

const success = setOf(`ready available healthy succeeded success successful successfully complete completed synced sync
  synchronized reconciled accepted admitted programmed established installed deployed provisioned initialized
  configured applied created resolved valid validated verified bound connected reachable running scheduled compliant
  registered launched published exported released promoted ok operational online up green done finished`);

const negations = setOf('no not non without partially 0');

/** After a word for work, these say that it is over: `ProvisioningSucceeded`. */
const ends = setOf('complete completed succeeded successful successfully done finished');

/** After a word for work, these say only that it can happen: `ScalingActive`. */
const switches = setOf('active enabled allowed supported possible limited');

/** Whether one of the words is there and is not negated, as it is in `NoErrors`. */
function affirms(words: readonly string[], among: ReadonlySet<string>): boolean {
  return words.some((word, index) => among.has(word) && !negations.has(words[index - 1] ?? ''));
}

function denies(words: readonly string[], among: ReadonlySet<string>): boolean {
  return words.some((word, index) => among.has(word) && negations.has(words[index - 1] ?? ''));
}

export type Meaning = 'success' | 'work' | 'rest' | 'trouble';

export function meaningOfPhase(phase: string): Meaning | undefined {
  const words = wordsOf(phase);
  if (affirms(words, trouble)) return 'trouble';
  if (ends.has(words.at(-1) ?? '') && !denies(words, success)) return 'success';
  if (affirms(words, work) || affirms(words, unfinished) || denies(words, success)) return 'work';
  if (words.join(' ') === 'out of sync') return 'work';
  if (affirms(words, rest)) return 'rest';
  return affirms(words, success) ? 'success' : undefined;
}

/** What it means that a condition of this type is true. The last word decides: `ErrorPagesReady` is a success. */
export function meaningOfType(type: string): Meaning | undefined {
  const words = wordsOf(type);
  const last = words.at(-1) ?? '';
  if (success.has(last) || words.slice(-3).join(' ') === 'up to date')
    return words.some((word) => negations.has(word)) ? 'work' : 'success';
  if (rest.has(last)) return 'rest';
  if (affirms(words, trouble)) return 'trouble';
  if (denies(words, trouble)) return 'success';
  return affirms(words, work) && !switches.has(last) ? 'work' : undefined;
}

export function tellsOfTrouble(reason = ''): boolean {
  const words = wordsOf(reason);
  return affirms(words, trouble) || /not found/.test(words.join(' '));
}

export function tellsOfSuccess(reason = ''): boolean {
  return meaningOfType(reason) === 'success' && !affirms(wordsOf(reason), work);
}

/** Such a condition is false of a healthy object that has no use for it. */
export function tellsOfDisuse(reason = ''): boolean {
  return /\b(disabled|skipped|not (enabled|configured|required|needed|applicable|requested))\b/.test(
    wordsOf(reason).join(' '),
  );
}
