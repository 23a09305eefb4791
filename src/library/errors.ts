// Failures as the library's callers get them: every way on is a sentence, and speaks of the library's options.
import { StrakeError as EngineError, type ErrorDetail, type Wording, worded } from '../base/index.ts';

export type StrakeError = Omit<EngineError, 'waysOn'> & { readonly waysOn: readonly string[] };
export const StrakeError = EngineError as unknown as new (
  message: string,
  detail: ErrorDetail & { waysOn?: readonly string[] },
) => StrakeError;

const optionWording: Wording = {
  adopt: "with the option existing: 'adopt'",
  adoptFrom: undefined,
  allowDataLoss: 'with the option allowDataLoss',
  allowEmpty: 'with the option allowEmpty',
  createNamespace: 'with the option createNamespace',
  mapNamespace: undefined,
  dropUnknownFields: undefined,
  skipCrds: undefined,
  waitLonger: 'with the option waitTimeoutMs',
  retry: 'and try again',
  clusterLogin: "of this context's user in the kubeconfig, or sign in again",
  chartLogin: 'with the options username and password; for a registry, docker login will do',
  sourceLogin: (secret) => `in the Secret ${secret}, which has none`,
};

/** The same object, whose methods reject in the library's words. Whatever is handed to a caller goes through this. */
export function withWordedErrors<Api extends object>(api: Api): Api {
  const reject = (error: unknown) => Promise.reject(worded(error, optionWording));
  const wrap =
    (method: (...args: unknown[]) => unknown) =>
    (...args: unknown[]) => {
      const result = method(...args);
      return result instanceof Promise ? result.catch(reject) : result;
    };
  const members = Object.entries(api).map(([name, one]) => [name, typeof one === 'function' ? wrap(one) : one]);
  return Object.fromEntries(members);
}
