import { configRefOf, finalizers, type ProviderConfig, type Release } from '../../../api/index.ts';
import { canonicalJson, stringAt } from '../../../base/index.ts';
import { configTypes, describeConfig } from '../../../installs/index.ts';
import type { Registration, Runtime } from '../../runtime/index.ts';
import { keepUsages, usageTypeOf } from './usages.ts';

/** Runs a provider config's Releases when it changes, lists them as its usages, and keeps it from going before they do. */
export function trackUsers(runtime: Runtime, releases: readonly Registration<Release>[]): void {
  for (const type of configTypes) {
    const refOf = (release: Release | undefined) => {
      const ref = release && configRefOf(release);
      return ref?.type === type ? ref : undefined;
    };
    const usersOf = ({ metadata: { namespace, name } }: ProviderConfig, { store }: Registration<Release>) =>
      store.list(namespace).filter((release) => refOf(release)?.name === name);

    const configs: Registration<ProviderConfig> = runtime.register<ProviderConfig>({
      type,
      async reconcile(config, { signal }) {
        const users = releases.flatMap((registration) => usersOf(config, registration));
        if (users.length === 0) await configs.finalizers(config, { remove: [finalizers.providerConfig] }, signal);
        else if (!config.metadata.deletionTimestamp)
          await configs.finalizers(config, { add: finalizers.providerConfig }, signal);
        configs.status.soon(config, () => ({ users: users.length }), runtime.signal);
        await keepUsages(runtime, { type, ...config.metadata }, users, signal);
        return {};
      },
    });

    const essence = (config: ProviderConfig | undefined) =>
      canonicalJson(config && [config.spec, config.metadata.annotations]);
    configs.store.onChange((after, before) => {
      const config = after ?? before;
      if (!config || essence(after) === essence(before)) return;
      for (const registration of releases) {
        for (const { metadata } of usersOf(config, registration)) {
          registration.enqueue(metadata, `${describeConfig(config)} changed`, { interrupt: true });
        }
      }
    });
    for (const { store } of releases) {
      // A Release that moves to this config gets its usage once the other config has deleted its own.
      runtime.informer(usageTypeOf({ type })).onChange((after, before) => {
        const name = !after && stringAt(before, 'resourceRef', 'name');
        const ref = name && refOf(store.get({ namespace: before?.metadata.namespace, name }));
        if (ref) configs.enqueue(ref, 'a usage was deleted');
      });
      store.onChange((after, before) => {
        const refs = [refOf(after), refOf(before)];
        if (refs[0]?.name === refs[1]?.name && after?.metadata.uid === before?.metadata.uid) return;
        for (const ref of refs) if (ref) configs.enqueue(ref, 'its users changed');
      });
    }
  }
}
