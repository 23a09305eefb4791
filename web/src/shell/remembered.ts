// Where the user has been. It is kept in the browser, and forgotten on signing out.
import { readLocalStorageValue, useLocalStorage } from '@mantine/hooks';

const key = 'strake-places';

export interface Place {
  cluster: string;
  /** Absent for all namespaces. */
  namespace?: string;
}

const stored = { key, defaultValue: [] as Place[], getInitialValueInEffect: false };

/** The latest comes first. */
export const readPlaces = () => readLocalStorageValue(stored);

export function usePlaces() {
  const [places, setPlaces, forget] = useLocalStorage(stored);
  /** A place that is of no use to the user is struck out instead. */
  const note = ({ cluster, namespace }: Place, isUsable: boolean) => {
    const others = readPlaces().filter((place) => place.cluster !== cluster || place.namespace !== namespace);
    setPlaces(isUsable ? [{ cluster, namespace }, ...others].slice(0, 40) : others);
  };
  return { places, note, forget };
}
