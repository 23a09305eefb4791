/** A name of up to this many characters is shown whole. */
const shortEnough = 28;

/** Context names are paths: `arn:aws:eks:REGION:ACCOUNT:cluster/NAME`, `gke_PROJECT_ZONE_NAME`, `USER@NAME`. */
const partsOf = (name: string) => name.split(/[:/_@]/).reverse();

/** The last part of a long name, behind those other parts that tell it from names that end alike. */
export function shortNameOf(name: string, among: readonly string[]): string {
  if (name.length <= shortEnough) return name;
  const parts = partsOf(name);
  const kept = new Set([0]);
  for (const other of among) {
    const theirs = partsOf(other);
    if (other === name || theirs[0] !== parts[0]) continue;
    const differing = parts.findIndex((part, index) => part !== theirs[index]);
    if (differing < 0) return name;
    kept.add(differing);
  }
  const shown = parts.filter((_, index) => kept.has(index)).reverse();
  return shown.length === parts.length ? name : `…${shown.join('…')}`;
}
