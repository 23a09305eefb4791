import { annotations } from '../../../api/index.ts';
import { counted, StrakeError } from '../../../base/index.ts';
import type { Resource } from '../../../manifest/index.ts';
import { differenceBetween, type Offer } from './offer.ts';

/** A namespace's catalog, as one of its repositories finds it. Repositories go by `namespace/name`. */
export interface CatalogState {
  self: string;
  /** Empty for a repository that is being deleted. */
  offer: Offer;
  /** The other repositories, each with its last good offer if that is known. */
  others: ReadonlyMap<string, Offer | undefined>;
  live: ReadonlyMap<string, Resource>;
  /** Whether it takes over what no repository made. */
  adopts: boolean;
}

export const providerOf = ({ metadata }: Resource) => metadata.annotations?.[annotations.repositoryRef];

/**
 * The objects that one repository's sync is to write: its own, unless another's has the better right, and those that it
 * hands on to another. The higher revision wins; between equals, whoever was first.
 */
export function settle({ self, offer, others, live, adopts }: CatalogState): Map<string, Resource> {
  const held = [...live].filter(([, object]) => providerOf(object) === self).map(([item]) => item);
  const settled = new Map<string, Resource>();
  const conflicts: string[] = [];
  for (const item of new Set([...offer.keys(), ...held])) {
    const [own, present] = [offer.get(item), live.get(item)];
    const provider = present && providerOf(present);
    const isHandMade = present !== undefined && provider === undefined && !adopts;
    const incumbent = isHandMade || others.has(provider ?? '') ? present : undefined;
    const offered = [...others].flatMap(([name, theirs]) => (name === provider ? [] : (theirs?.get(item) ?? [])));
    const claims = [incumbent, own, ...offered].filter((claim) => claim !== undefined);
    const [winner] = isHandMade ? claims : claims.sort((a, b) => compareRevisions(b, a));
    if (!winner) continue;
    if (winner !== incumbent) settled.set(item, winner);
    const isTie = own && winner !== own && (isHandMade || compareRevisions(winner, own) === 0);
    const difference = isTie && differenceBetween(winner, own);
    if (!difference) continue;
    const source = isHandMade ? 'made by hand' : `from the repository ${providerOf(winner)}`;
    conflicts.push(`${item} exists, ${source}, and differs in ${difference}`);
  }
  if (conflicts.length === 0) return settled;
  throw new StrakeError(`the catalog has ${counted(conflicts.length, 'other object')} of the same name`, {
    code: 'exists',
    details: conflicts,
    waysOn: [
      `between repositories, give the one that should win a higher ${annotations.revision} annotation`,
      `to replace what was made by hand, annotate this repository with ${annotations.existing}: adopt`,
    ],
  });
}

/** Revisions are dotted integers, and none is the lowest. */
function compareRevisions(a: Resource, b: Resource): number {
  const [left = [], right = []] = [a, b].map(({ metadata }) => {
    const text = metadata.annotations?.[annotations.revision] ?? '';
    return /^\d+(\.\d+)*$/.test(text) ? text.split('.').map(Number) : [];
  });
  const differences = left.slice(0, right.length).map((part, index) => part - (right[index] ?? 0));
  return differences.find((difference) => difference !== 0) ?? left.length - right.length;
}
