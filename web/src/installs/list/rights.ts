import type { ListStatus } from '../../../../src/server/installs/wire.ts';
import { useSession } from '../../api/index.ts';
import { readPlaces } from '../../shell/remembered.ts';
import { kindNames } from '../vocabulary.tsx';

/** Where the server is to look for a user who may not list all namespaces: in their own, and where they have been. */
export function useFallback(only?: string): string {
  const own = useSession().clusters.map(({ name, namespace }) => ({ cluster: name, namespace }));
  const places = [...own, ...readPlaces()].filter(({ cluster }) => only === undefined || cluster === only);
  return [...new Set(places.flatMap(({ namespace }) => namespace ?? []))].join();
}

export const mayListNothing = ({ isAllForbidden }: ListStatus) => isAllForbidden;

/** What a list leaves out for want of rights. */
export function omissionsOf({ forbidden, onlyIn }: ListStatus): string | undefined {
  const kinds = new Intl.ListFormat('en', { type: 'disjunction' }).format(forbidden.map((one) => kindNames[one].many));
  const notes = [
    onlyIn && `You may not list all namespaces, so this shows only ${onlyIn.join(', ')}.`,
    kinds && `You may not list ${kinds}, so none are shown.`,
  ];
  return notes.filter(Boolean).join(' ') || undefined;
}
