import { useSession } from '../api/index.ts';
import classes from './cluster-name.module.css';
import { shortNameOf } from './short-name.ts';

/** A cluster's name in one line. Where even its short form does not fit, it is cut before its last word. */
export function ClusterName({ name }: { name: string }) {
  const names = useSession().clusters.map((cluster) => cluster.name);
  const short = shortNameOf(name, names);
  const cut = short.length > 12 ? short.search(/\W?\w{0,11}$/) : 0;
  return (
    <span className={classes.name} title={name}>
      <span>{short.slice(0, cut)}</span>
      <span>{short.slice(cut)}</span>
    </span>
  );
}
