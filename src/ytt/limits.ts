// What ytt adds to Starlark's limits of steps, memory and call depth.

export const maxNesting = 500;

/** The values that all the aliases of one file may expand to. */
export const maxAliasedNodes = 1_000_000;

export const maxOutputLength = 128 * 2 ** 20;

/** Files that load each other, and libraries that evaluate libraries. */
export const maxLoadDepth = 100;

/** The stack that a worker needs for calls to nest as deep as Starlark's limit allows. */
export const stackSizeMb = 64;
