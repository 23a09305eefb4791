// The dry run of one install: the controller's own render and plan, with its own identity, and no write.

import {
  type App,
  annotations,
  appWording,
  type PackageInstall,
  type PackageRepository,
  type Release,
  releaseWording,
} from '../../api/index.ts';
import { clipped, clippedLines, isObject, type Wording } from '../../base/index.ts';
import { diffText, type Preview, type ReconcileRun } from '../../controller/index.ts';
import { diffApp, type FieldChange, kappBookkeeping, type ObjectDiff } from '../../deploy/index.ts';
import { describeRights, rightsLacking, rightsNeeded } from '../../installs/index.ts';
import { keyOf } from '../../manifest/index.ts';
import { controllerApp } from '../install/presence.ts';
import { CloudPulls } from './cloud-pulls.ts';
import { disruptionsIn } from './disruptions.ts';
import { type Assessment, type Finding, findingOf } from './findings.ts';
import type { Peer } from './peers.ts';
import type { Stage } from './stage.ts';

export type Outcome = Omit<Assessment, 'subject'>;

/** Puts a way on of the command line's into the terms of a kind, or drops it. */

const longestDiff = 32 * 1024;

export function assessApp(stage: Stage, app: App): Promise<Outcome> {
  return orFailure(stage, appWording, async (run) =>
    compare(await stage.packages.app(app, run), appWording, stage.peers),
  );
}

export function assessInstall(stage: Stage, install: PackageInstall, app: App | undefined): Promise<Outcome> {
  return orFailure(stage, appWording, async (run) => {
    const { version, ...preview } = await stage.packages.install(install, app, run);
    const outcome = await compare(preview, appWording, stage.peers);
    const installed = app?.metadata.annotations?.[annotations.packageVersion];
    if (version && installed && version !== installed)
      outcome.findings.push({
        blocks: false,
        topic: 'difference',
        message: `the version would go from ${installed} to ${version}`,
      });
    return outcome;
  });
}

/** A repository that cannot be synced keeps the catalog that it has, so nothing about it stands in the way. */
export async function assessRepository(stage: Stage, repository: PackageRepository): Promise<Outcome> {
  const { findings } = await orFailure(stage, appWording, async (run) => {
    const differences = await stage.packages.repository(repository, run);
    const message = 'its next sync would change the catalog, and with it perhaps the versions that installs select';
    return {
      findings:
        differences.length > 0
          ? [{ blocks: false, topic: 'difference', message, details: clippedLines(differences, 20) }]
          : [],
    };
  });
  return { findings: findings.map((finding) => ({ ...finding, blocks: false })) };
}

/** `inCluster`: the controller will run under its service account, not with the user's rights. */
export function assessRelease(stage: Stage, release: Release, inCluster: boolean): Promise<Outcome> {
  return orFailure(stage, releaseWording, async (run) => {
    const { credentials, identity } = stage.releases.configOf(release)?.spec ?? {};
    const ofThePod = [credentials?.source, identity?.source].find(
      (source) => source === 'Environment' || source === 'Filesystem',
    );
    if (ofThePod || identity?.source === 'InjectedIdentity') {
      const message = `it was not tried: its credentials come from the provider's own pod (${ofThePod ?? 'a cloud identity'})`;
      return {
        findings: [
          { blocks: true, topic: 'setup', message, waysOn: ["put them into a Secret, or give Strake's pod the same"] },
        ],
      };
    }
    const preview = await stage.releases.release(release, run);
    if (!preview) return { findings: [] };
    const outcome = await compare(preview, releaseWording, stage.peers);
    const { operation, revision, reasons, options } = preview.plan;
    if (operation === 'install' || operation === 'upgrade') {
      const hooks = [options.input.phases?.before, options.input.phases?.after].some((phase) => phase?.length);
      const message = `it would be an ${operation} to revision ${revision}${hooks ? ', with its hooks' : ''}`;
      outcome.findings.push({
        blocks: hooks && operation === 'upgrade',
        topic: hooks ? 'hooks' : 'difference',
        message,
        details: reasons,
      });
    }
    if (inCluster && credentials?.source === 'InjectedIdentity')
      outcome.findings.push(...(await controllersRights(preview)));
    return outcome;
  });
}

async function orFailure(
  { run }: Stage,
  wording: Wording,
  assess: (run: ReconcileRun) => Promise<Outcome>,
): Promise<Outcome> {
  const pulls = new CloudPulls();
  return assess({ ...run, standInForCloud: pulls.standIn }).then(
    (outcome) => ({ ...outcome, findings: [...outcome.findings, ...pulls.notes] }),
    (error) => ({ findings: [pulls.explain(findingOf(run.mask.error(error), wording))] }),
  );
}

async function compare(preview: Preview, wording: Wording, peers: readonly Peer[]): Promise<Outcome> {
  const { destination, options } = preview;
  const findings: Finding[] = [];
  const note = (error: unknown) => void findings.push(findingOf(error, wording));
  const release = destination.cluster.retain();
  try {
    // What would need consent to be deleted is what most needs to be seen.
    const proposal = await diffApp(destination.client, {
      ...options,
      policy: { ...options.policy, allowDataLoss: true },
    });
    if (proposal.changes.length > 0) await proposal.checkRights().catch(note);
    const diffs = (await proposal.diff())
      .map(withoutBookkeeping)
      .filter(({ action, fields, replaces }) => fields.length > 0 || replaces || action !== 'adopt');
    const holdsPeer = peers
      .flatMap(({ deployments }) => deployments)
      .some(
        ({ namespace, name }) =>
          !destination.remote &&
          proposal.changes.some(({ key }) => key === keyOf({ group: 'apps', kind: 'Deployment', namespace, name })),
      );
    if (holdsPeer)
      findings.push({
        blocks: true,
        topic: 'setup',
        message: 'it deploys the old controller, and would start it again',
        waysOn: ['pause it'],
      });
    return {
      unchanged: proposal.unchanged + proposal.changes.length - diffs.length,
      changes: diffs.map(({ key, action, replaces }) => ({ key, action, replaces })),
      diff: diffs.length > 0 ? clipped(diffText(diffs), longestDiff) : undefined,
      findings: [...findings, ...disruptionsIn(diffs)],
    };
  } catch (error) {
    note(error);
    return { findings };
  } finally {
    release();
  }
}

function withoutBookkeeping(diff: ObjectDiff): ObjectDiff {
  const fields = diff.fields.flatMap((field): FieldChange[] => {
    const [top, map, name] = field.path;
    if (top !== 'metadata' || map !== 'annotations') return [field];
    if (typeof name === 'string') return kappBookkeeping.includes(name) ? [] : [field];
    if (field.type !== 'removed' || !isObject(field.value)) return [field];
    const others = Object.entries(field.value).filter(([key]) => !kappBookkeeping.includes(key));
    return others.length > 0 ? [{ ...field, value: Object.fromEntries(others) }] : [];
  });
  return { ...diff, fields };
}

/** With InjectedIdentity the provider's account was widened for the charts, and Strake's must be too. */
async function controllersRights({ destination: { client, namespace }, options }: Preview): Promise<Finding[]> {
  const { signal } = options;
  const { manifests, phases, placement } = options.input;
  const resources = [...manifests, ...(phases?.before ?? []), ...(phases?.after ?? [])].map(({ resource }) => resource);
  const needed = rightsNeeded(resources, {
    discovery: await client.discover({ signal }),
    recordNamespace: namespace,
    placement,
  });
  // The controller's own role lets it list and watch everything.
  const lacking = await rightsLacking(
    client,
    needed.filter(({ verb }) => verb !== 'list' && verb !== 'watch'),
    signal,
    controllerApp,
  );
  if (lacking.length === 0) return [];
  const account = `${controllerApp.namespace}:${controllerApp.name}`;
  return [
    {
      blocks: true,
      topic: 'rights',
      message: `it runs with the controller's own identity, and the service account ${account} lacks rights`,
      details: clippedLines(describeRights(lacking), 20),
      waysOn: [
        `bind it to the role that the provider has, as in: kubectl create clusterrolebinding strake-helm --clusterrole=cluster-admin --serviceaccount=${account}`,
      ],
    },
  ];
}
