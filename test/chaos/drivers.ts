// The ways to ask for a step: `{ verb: 'deploy' | 'rollback' | 'delete', wish, revision }`.
import { randomBytes } from 'node:crypto';
import { currentCondition } from '../../src/api/index.ts';
import { app } from '../controller/support.ts';
import { config, yaml } from '../deploy/support.ts';
import { anInstall, aPackage } from '../packaging/objects.ts';
import { isReady, release, kind as releaseKind } from '../releases/support.ts';
import { resourcesOf } from './slots.ts';
import { expectCompanions, writeStack } from './stack.ts';

export const appName = 'shop';

/** A Config is kept in the inventory, and this one makes that too large to lie in the record's head. */
function ballast() {
  const paths = Array.from({ length: 3 }, () => [randomBytes(50_000).toString('base64')]);
  return config({ diffMaskRules: paths.map((path) => ({ path, resourceMatchers: [{ allMatcher: {} }] })) });
}

const manifestsOf = ({ wish, isLarge }) => yaml([...resourcesOf(wish), ...(isLarge ? [ballast()] : [])]);
const valuesOf = ({ wish, hasHook }) => ({ objects: resourcesOf(wish), hook: hasHook });

const historyFlags = ({ keepsOne }) => (keepsOne ? ['--app-changes-max-to-keep=1'] : []);

function commandLine(deploy) {
  return ({ verb, revision, ...step }, world) => {
    const common = [verb, '-a', appName, '-y'];
    if (step.consents && verb !== 'delete') common.push('--dangerous-allow-data-loss');
    if (verb !== 'deploy') return { args: verb === 'rollback' ? [...common, `--to=${revision}`] : common };
    const { flags, input } = deploy(step, world);
    return { args: [...common, ...flags], input };
  };
}

/** An app of a stack is an ordinary app, so it is rolled back as one. */
function stackCommand(step, world, namespace: string) {
  const { verb, consents } = step;
  if (verb === 'rollback') return drivers['the command line'].command(step, world);
  const flags = verb === 'deploy' ? [...historyFlags(step), ...(consents ? ['--dangerous-allow-data-loss'] : [])] : [];
  const folder = writeStack(step, { name: appName, namespace, manifests: manifestsOf(step) });
  return { args: ['stack', verb, '-f', folder, '-y', ...flags] };
}

const holding = ({ verb, revision, consents }) => ({
  rollback: verb === 'rollback' ? { revision } : undefined,
  annotations: { 'strake.dev/allow-data-loss': String(consents) },
});
const hasSucceeded = (live) => currentCondition(live) === 'ReconcileSucceeded';

/**
 * Each has the kind of its record, and either a `command` or the `objects` to apply, of which the last is the app.
 * `check` is for what it deploys beside the app.
 */
export const drivers = {
  'the command line': {
    record: 'cli',
    command: commandLine((step) => ({ flags: ['-f', '-', ...historyFlags(step)], input: manifestsOf(step) })),
  },
  'a chart on the command line': {
    record: 'cli',
    isHelm: true,
    command: commandLine((step, { repository }) => ({
      flags: ['--chart', 'demo', '--repo', repository.url, '--version', '1.0.0', '--values', '-'],
      input: JSON.stringify(valuesOf(step)),
    })),
  },
  'a stack': {
    record: 'cli',
    command: stackCommand,
    check: expectCompanions,
  },
  'an App': {
    record: 'app',
    kinds: [{ apiVersion: 'kappctrl.k14s.io/v1alpha1', kind: 'App' }],
    objects: (step) => [
      app(appName, manifestsOf(step), { ...holding(step), kapp: { rawOptions: historyFlags(step) } }),
    ],
    hasSucceeded,
  },
  'a PackageInstall': {
    record: 'app',
    kinds: [
      { apiVersion: 'packaging.carvel.dev/v1alpha1', kind: 'PackageInstall' },
      { apiVersion: 'kappctrl.k14s.io/v1alpha1', kind: 'App' },
    ],
    objects(step) {
      const version = `1.${step.number}.0`;
      const fetch = { inline: { paths: { 'app.yml': manifestsOf(step) } } };
      return [aPackage(version, { fetch }), anInstall(appName, version, holding(step))];
    },
    hasSucceeded,
  },
  'a Release': {
    record: 'release',
    isHelm: true,
    kinds: [releaseKind],
    objects: (step, { repository }) => [
      release(repository, { name: appName, forProvider: { values: valuesOf(step) }, ...holding(step) }),
    ],
    hasSucceeded: ({ metadata, status }) => status?.observedGeneration === metadata.generation && isReady(status),
  },
};

const [cli, chart, stack, anApp, install, aRelease] = Object.keys(drivers);

/** The first ten rounds use all of them. Commands cost most, and Helm on top of that. */
const turns = [
  ...[anApp, cli, install, anApp, aRelease, stack, install, chart, anApp, install],
  ...[anApp, cli, install, stack, aRelease, anApp, install, cli, anApp, install],
];

export const driverOf = (round: number) => turns[(round - 1) % turns.length];
