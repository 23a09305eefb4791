import { optionsOf } from '../annotations.ts';
import { describePlace, failure, type Place } from '../failure.ts';
import type { Entry } from '../yaml/tree.ts';
import type { Role } from './prepare.ts';

/** One step of an address such as `@parent@child~alias`. An empty path or alias matches any. */
export interface LibraryName {
  readonly path: string;
  readonly alias: string;
}

/** A document of data values or schema on its way to the library that it is for. */
export interface LibraryInput {
  readonly role: Role;
  readonly document: Entry;
  /** The libraries still to pass through. It is empty on arrival. */
  readonly route: readonly LibraryName[];
  /** It applies after what `with_data_values` gives. */
  readonly isLate: boolean;
  /** Whether the next library on its route has been evaluated. */
  isDelivered: boolean;
}

/** `address` stands in for a `@library/ref` annotation. */
export function makeLibraryInput(role: Role, document: Entry, address?: string): LibraryInput {
  const annotation = document.annotations?.get('library/ref');
  const [given = address, extra] = annotation?.args ?? [];
  if (annotation && (typeof given !== 'string' || extra !== undefined)) {
    throw failure('@library/ref takes one string, such as "@name"', annotation);
  }
  const route = typeof given === 'string' ? parseAddress(given, annotation ?? document) : [];
  const isLate = optionsOf(document, 'data/values', ['after_library_module'])?.boolean('after_library_module');
  if (isLate !== undefined && route.length === 0) throw failure('after_library_module= needs a @library/ref', document);
  return { role, document, route, isLate: isLate ?? false, isDelivered: false };
}

function parseAddress(address: string, place: Place): LibraryName[] {
  if (!/^(?:@[^@~]*(?:~[^@~]+)?)+$/.test(address)) {
    throw failure(`'${address}' does not name a library`, place, { waysOn: ['write @path, @~alias or @path~alias'] });
  }
  return address
    .split('@')
    .slice(1)
    .map((step) => {
      const [path = '', alias = ''] = step.split('~');
      return { path, alias };
    });
}

/** The inputs that go to, or through, a library that is about to be evaluated. */
export function deliver(inputs: readonly LibraryInput[], library: LibraryName): LibraryInput[] {
  return inputs.flatMap((input) => {
    const [next, ...route] = input.route;
    if (next && !names(next, library)) return [];
    input.isDelivered = true;
    return { ...input, route, isDelivered: false };
  });
}

function names({ path, alias }: LibraryName, library: LibraryName): boolean {
  return alias ? alias === library.alias && (!path || path === library.path) : path === library.path;
}

export function refuseUndelivered(inputs: readonly LibraryInput[]): void {
  const lost = inputs.filter(({ isDelivered }) => !isDelivered);
  if (lost.length === 0) return;
  const address = ({ route }: LibraryInput) =>
    route.map(({ path, alias }) => `@${path}${alias && `~${alias}`}`).join('');
  throw failure('data values or schemas were given for a library that is never evaluated', undefined, {
    details: lost.map((input) => `${address(input)}, from ${describePlace(input.document)}`),
  });
}
