import { type ObservedApp, observeApp } from '../deploy/index.ts';
import { parseKey } from '../manifest/index.ts';
import { evaluators } from './evaluators.ts';
import { type NamedApp, recordOf } from './named-app.ts';
import { mask } from './output.ts';

/** The app as it is in the cluster now, its members by namespace, kind and name. */
export async function observeNamedApp(named: NamedApp, signal: AbortSignal): Promise<ObservedApp> {
  const observed = await observeApp(named.client, recordOf(named), { signal, evaluators, mask });
  await mask.complete();
  const { compare } = new Intl.Collator('en', { numeric: true });
  const members = observed.members
    .map((member) => ({ member, ...parseKey(member.key) }))
    .sort((a, b) => compare(a.namespace, b.namespace) || compare(a.kind, b.kind) || compare(a.name, b.name))
    .map(({ member }) => member);
  return { ...observed, members };
}
