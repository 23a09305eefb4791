import { useSession } from '../api/index.ts';
import type { Row } from '../installs/list/listing.ts';
import { lookOfState } from '../installs/vocabulary.tsx';
import { healthLooks, Icon, sentence, shortNameOf } from '../ui/index.ts';
import classes from './fleet.module.css';
import type { Cell } from './matrix.ts';

/** A cluster, with the stack's target or the namespace where that alone would not say which install is meant. */
function placeOf({ cluster, stack, namespace }: Row, other?: Row): string {
  if (stack?.target) return stack.target === cluster ? cluster : `${stack.target} in ${cluster}`;
  return other && other.namespace !== namespace ? `${namespace} in ${cluster}` : cluster;
}

/** `placeOf`, with long names of clusters cut short. */
export function usePlaceOf(): typeof placeOf {
  const names = useSession().clusters.map(({ name }) => name);
  return (row, other) => placeOf({ ...row, cluster: shortNameOf(row.cluster, names) }, other);
}

/** Plain elements only: a fast scroll past twenty clusters makes hundreds of these in a second. */
export function CellButton({ cell, isOld, isActive }: { cell: Cell; isOld: boolean; isActive: boolean }) {
  const { key, row, version, isDigest, differs } = cell;
  const { upgrade, cause } = row;
  const [look, words] = lookOfState(row.state);
  const state = isOld ? `${words} (old)` : words;
  const notes = [...notesOn(row), row.state !== 'ready' && cause && sentence(cause)].filter(Boolean);
  const newer = upgrade && `${upgrade.version} ${upgrade.awaitsApproval ? 'awaits approval' : 'available'}`;
  const label = [version, differs && 'differs', state, ...notes, newer].filter(Boolean).join(', ');
  // The tick says that all is well, which leaves the eye free for what is not.
  const isSaid = !version || (row.state === 'ready' && !isOld);
  const below = [!isSaid && state, ...notes].filter(Boolean).join(' · ');
  const arrow = <Icon name="upgrade" size={12} />;
  return (
    <button
      type="button"
      className={classes.cell}
      tabIndex={isActive ? 0 : -1}
      title={label}
      aria-label={`${row.name} on ${placeOf(row)}: ${label}`}
      aria-haspopup="dialog"
      data-cell={key}
      data-look={isOld ? 'old' : look}
    >
      <Icon name={isOld ? 'clock' : healthLooks[look].icon} size={15} />
      <span className={classes.beside}>
        <span className={classes.version} data-differs={differs} data-digest={isDigest}>
          {differs && '≠ '}
          {version || state}
        </span>
        {newer && below && <span className={classes.newer}>{arrow}</span>}
      </span>
      {below && <small className={classes.state}>{below}</small>}
      {newer && !below && (
        <span className={`${classes.newer} ${classes.below}`}>
          {arrow}
          <span>{newer}</span>
        </span>
      )}
    </button>
  );
}

function notesOn({ kind, state, paused, heldAt, rollingBackTo, via, latest }: Row) {
  return [
    paused && state !== 'paused' && 'Paused',
    heldAt !== undefined && 'Rolled back',
    rollingBackTo !== undefined && 'Rollback asked for',
    // With a record in this cluster, this is where it deploys.
    via && !latest && `Through ${via}`,
    kind === 'record' && 'Run from elsewhere',
  ];
}
