// A PackageInstall. Its record and objects are those of the App that it writes.
import { type PackageInstall, valuesSecretsOf } from '../../api/index.ts';
import { choosePackageFor, desiredStateOfPackageInstall } from '../desired/as-user.ts';
import type { Caller, Kind, ValuesSource } from '../install.ts';
import { readHeldValues, readValues } from '../packages/secrets.ts';
import type { Listing } from '../summary.ts';
import { appInstall, isHeld, reachSite, runFacts } from './app.ts';
import { findObject, lastRunOf, objectsOf, reportOf, summaryOf, valuesUnderHold } from './controlled.ts';
import { packageNotes } from './from-catalog.ts';

export const packageInstall: Kind = {
  noun: 'PackageInstall',
  recordKind: 'app',
  equipped: 'packageInstall',
  source: objectsOf('packageInstall', listingOf),
  async desiredStateOf(caller, object, options) {
    const install = object as PackageInstall;
    const site = await reachSite(caller, install);
    const chosen = await choosePackageFor(caller.client, install, site, options);
    const desired = await desiredStateOfPackageInstall(caller.client, { install, package: chosen }, site, options);
    return { client: site.client, desired };
  },
  async find(caller, { namespace, name }) {
    const target = { kind: 'packageInstall', namespace, name } as const;
    const object = await findObject(caller, target);
    if (!object) return undefined;
    const { spec, status } = object;
    const { refName = '', versionSelection } = spec.packageRef ?? {};
    const common = await appInstall(caller, target, object, listingOf(object));
    return {
      ...common,
      describe: async () => ({
        ...reportOf(object),
        pendingUpgrade: status?.pendingUpgrade,
        facts: {
          Package: refName,
          Constraint: versionSelection?.constraints,
          Upgrades: spec.upgradeApproval === 'Manual' ? 'wait for approval' : undefined,
          ...runFacts(object),
        },
      }),
      values(reveal) {
        const readHeld = () => readHeldValues(caller.client, { ...target, spec }, caller.signal);
        const mayRead = reveal && !common.hidden;
        return valuesUnderHold(common.summary, valuesOf(caller, object, reveal), mayRead ? readHeld : undefined);
      },
      notes: () => packageNotes(caller, namespace, { refName, version: status?.rollback?.version ?? status?.version }),
    };
  },
};

function listingOf(object: PackageInstall): Listing {
  const { metadata, spec, status = {} } = object;
  const { rollback, pendingUpgrade, version, lastSucceededVersion } = status;
  const source = spec.packageRef?.refName;
  const summary = {
    ...summaryOf(
      { kind: 'packageInstall', namespace: metadata.namespace ?? '', name: metadata.name },
      object,
      isHeld(object),
    ),
    source,
    version: rollback ? (rollback.version ?? lastSucceededVersion) : version,
    upgrade: pendingUpgrade && { version: pendingUpgrade.version, awaitsApproval: true },
  };
  return { summary, lastRun: lastRunOf(object), origin: source ? { package: source } : undefined };
}

async function valuesOf({ client, signal }: Caller, object: PackageInstall, reveal: boolean): Promise<ValuesSource[]> {
  if (!reveal) return valuesSecretsOf(object.spec).map((name) => ({ name: `Secret ${name}`, secret: true }));
  return (await readValues(client, object, { signal })).map(({ name, bytes }) => ({
    name: name.replace(/^Secret\/(.*?)\//, 'Secret $1, key '),
    secret: true,
    text: Buffer.from(bytes).toString(),
  }));
}
