// A package's values: the form for them, what is wrong with them, what of them the browser gets, and what is stored.
export { nothingStored, type StoredValues } from './hidden.ts';
export type { ValuesModel } from './model.ts';
export { onValues } from './pool.ts';
export type { RevealedValues, ValuesForm, ValuesProblem } from './wire.ts';
