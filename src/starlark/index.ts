// The Starlark language in ytt's dialect: values, a compiler to closures, and threads that run under limits.
//
// `compile` turns source into closures once, and the program then runs on any number of threads. A host adds a type by
// extending `StarlarkObject`, answers `load` in `Host.load`, and runs its own code inside generated text through
// `hostOperation` and `Host.perform`. It keeps its own work within the limits with `spend`, `allocateText`,
// `allocateElements` and `descend`, inside `thread.guard`.
export {
  asBool,
  asInt32,
  Builtin,
  type BuiltinBody,
  builtin,
  isCallable,
  unpackPositional,
} from './builtin.ts';
export { fromBuffer, fromBytes, isValidUtf8, joinText, toBuffer, toBytes } from './bytes.ts';
export { compareStrings, equals, numberOf } from './compare.ts';
export { StarlarkFunction } from './compile/function.ts';
export { Dict, StarlarkSet } from './dict.ts';
export { fail, StarlarkError, suggest } from './errors.ts';
export { formatFloat } from './floats.ts';
export { type Host, type HostFrame, hostOperation, type Program } from './host.ts';
export { sizeOf } from './indexing.ts';
export { truncate } from './integers.ts';
export { allocate, allocateElements, allocateText, descend, isStackOverflow, type Limits, spend } from './limits.ts';
export { compare } from './operators.ts';
export { compile } from './program.ts';
export { quote, repr, str } from './repr.ts';
export { List, Sequence, Tuple, toArray } from './sequences.ts';
export { Thread } from './thread.ts';
export {
  Float,
  type Int,
  intOf,
  isInt,
  type Kwargs,
  StarlarkObject,
  typeOf,
  type Value,
} from './value.ts';
