import { asText, formatPath, isObject, type Json, type JsonPath, StrakeError, valueAt } from '../../base/index.ts';
import { ApiError, isUnansweredWebhook } from '../../kube/index.ts';
import { type Identity, nameOf } from '../../manifest/index.ts';
import { unknownField } from '../prepare/schema.ts';
import type { Want } from '../prepare/want.ts';

const immutable =
  /immutable|may not (be )?change|cannot (be )?change|can not be changed|updates to .* are forbidden|cannot be \w+ once (set|created)/i;

/** The object is another than the one that was observed, or has changed since. */
export function isStale(error: unknown): boolean {
  if (!(error instanceof ApiError)) return false;
  return error.status === 409 || (error.status === 422 && error.causes.some(({ field }) => field === 'metadata.uid'));
}

export function isInvalid(error: unknown): error is ApiError {
  return error instanceof ApiError && error.status === 422 && !isStale(error);
}

export function isImmutable(error: unknown): boolean {
  return isInvalid(error) && error.causes.some(({ message }) => immutable.test(message));
}

/**
 * Whether a plain create may succeed where the create-only apply got this. An aggregated server need not take a version
 * with a new object, nor create by apply at all, and each has its own status and words for that.
 */
export function mayRefuseCreateOnly({ status, code, causes, subject, serverMessage }: ApiError): boolean {
  const isAboutOtherFields = causes.some(({ field }) => field && !/resourceVersion/i.test(field));
  // A plain create would take some objects that do not fit the schema, and no apply could follow it.
  const isMisfit = status === 500 && code !== 'unavailable';
  if (isAboutOtherFields || isMisfit || subject.kind === 'namespaces' || isUnansweredWebhook(serverMessage))
    return false;
  return [400, 404, 405, 422, 500].includes(status);
}

export function deadWebhookOf(error: unknown): string | undefined {
  return error instanceof ApiError && isUnansweredWebhook(error.serverMessage)
    ? error.serverMessage.replace(/^Internal error occurred: /, '')
    : undefined;
}

const wasRefused = ' was refused: ';

/** Whether a plan failed on the server's word about a manifest. Its code does not tell admission control from RBAC. */
export function refusesManifest({ message, details }: StrakeError): boolean {
  return [message, ...details].some((line) => line.includes(wasRefused));
}

/** Says why the server refused a manifest: which field, where in the file, and what would help. */
export function refusalOf(error: unknown, want: Want): unknown {
  if (!(error instanceof ApiError)) return error;
  const name = nameOf(want.identity);
  const undeclared = /\s(\.[^\n]*?): field not declared in schema/.exec(error.serverMessage)?.[1];
  if (undeclared) return unknownField(want, locate(want.resource, undeclared));

  const [, list, repeated] = /\s(\.[^\n]*?): duplicate entries for key (\[[^\n]*\])/.exec(error.serverMessage) ?? [];
  if (list) {
    const path = locate(want.resource, list);
    return new StrakeError(`${name}: ${formatPath(path)} has more than one item for ${repeated}`, {
      code: 'invalid',
      at: want.origin.at(path),
      waysOn: ['keep one of them: server-side apply tells items apart by that key'],
    });
  }

  const fixed = isInvalid(error) ? error.causes.find(({ message }) => immutable.test(message)) : undefined;
  if (fixed) {
    const path = locate(want.resource, fixed.field);
    return new StrakeError(
      `${name}: ${formatPath(path) || fixed.field} is immutable: it cannot change after creation`,
      {
        code: 'immutable',
        at: want.origin.at(path),
        details: fixed.reason === 'FieldValueForbidden' ? [fixed.message] : [],
        waysOn: [
          'restore the old value',
          'to have it deleted and made anew, annotate it with kapp.k14s.io/update-strategy: fallback-on-replace',
        ],
      },
    );
  }

  const causes = isInvalid(error) ? error.causes : [];
  const field = causes[0]?.field ?? /: (\.\S+): expected /.exec(error.serverMessage)?.[1] ?? '';
  return new StrakeError(causes.length > 0 ? `${name} is invalid` : `${name}${wasRefused}${error.message}`, {
    code: error.code,
    at: want.origin.at(locate(want.resource, field)),
    details: causes.map((cause) => `${cause.field}: ${cause.message}`),
    waysOn:
      error.subject.kind === 'namespaces' && error.status === 404
        ? ['create the namespace, or add it to the manifests']
        : error.waysOn,
  });
}

/** Names the object in a refusal that has no manifest to point to. */
export function refusalTo(verb: string, identity: Identity, error: unknown): unknown {
  if (!(error instanceof ApiError)) return error;
  return new StrakeError(`cannot ${verb} ${nameOf(identity)}: ${error.message}`, {
    code: error.code,
    waysOn: error.waysOn,
    cause: error,
  });
}

/** Follows one of the server's field paths (`.spec.ports[port=80].nme`, `data[a.b]`) as far as the resource has it. */
function locate(resource: Json, text: string): JsonPath {
  const path: (string | number)[] = [];
  for (let rest = text; rest; ) {
    const parent = valueAt(resource, ...path);
    const bracket = /^\[([^\]]*)\]/.exec(rest);
    const step = bracket ? stepInBrackets(parent, bracket[1] ?? '') : longestKey(parent, rest.replace(/^\./, ''));
    if (step === undefined) break;
    path.push(step);
    rest = bracket ? rest.slice(bracket[0].length) : rest.replace(/^\./, '').slice(String(step).length);
  }
  return path;
}

function longestKey(parent: Json | undefined, text: string): string | undefined {
  const keys = isObject(parent) ? Object.keys(parent) : [];
  const fitting = keys.filter((key) => key && text.startsWith(key) && /^($|[.[])/.test(text.slice(key.length)));
  return fitting.sort((a, b) => b.length - a.length)[0];
}

function stepInBrackets(parent: Json | undefined, inner: string): string | number | undefined {
  if (!Array.isArray(parent)) return valueAt(parent, inner) === undefined ? undefined : inner;
  if (/^\d+$/.test(inner)) return Number(inner);
  const keys = [...inner.matchAll(/\b(\w+)="?([^",]*)"?/g)];
  const index = parent.findIndex((item) =>
    keys.every(([, key = '', value]) => asText(valueAt(item, key) ?? value) === value),
  );
  return index < 0 ? undefined : index;
}
