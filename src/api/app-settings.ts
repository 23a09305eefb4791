import { errorAbout, StrakeError } from '../base/index.ts';
import { type Ceiling, type Placement, parsePolicy } from '../deploy/index.ts';
import { type Key, type Metadata, parseYaml } from '../manifest/index.ts';
import type { AppSpec, KappDeploy } from './app.ts';
import { annotations } from './names.ts';
import { type DeleteSettings, type DeploySettings, type KappOptions, pairOf, parseRawOptions } from './raw-options.ts';

/** An App, stored or not. */
export type AppLike = {
  metadata: Pick<Metadata, 'name' | 'namespace' | 'uid' | 'generation' | 'labels' | 'annotations'>;
  spec: AppSpec;
};

export interface SettingsContext {
  /** The namespace of the identity. */
  namespace: string;
  /** The manager's, which an App's own override. */
  rawOptions: readonly string[];
  ceilings: readonly Ceiling[];
}

export function deploySettingsOf({ metadata, spec }: AppLike, context: SettingsContext): DeploySettings {
  const kapp = kappOf(spec);
  const options = parseRawOptions('deploy', [...context.rawOptions, ...(kapp.rawOptions ?? [])]);
  const given = metadata.annotations ?? {};
  const asked = given[annotations.existing];
  const existing = asked === undefined ? undefined : parsePolicy(asked, `the annotation ${annotations.existing}`);
  const yieldRules = given[annotations.yieldRules];
  const override = options.policy.ownership;
  // The installer's annotation wins over the raw option, which may come from the package or the manager.
  const ownership = existing && existing !== 'adopt' ? { existing } : { existing, ...override };
  return {
    input: {
      placement: placementBy(spec.defaultNamespace || context.namespace, kapp, options),
      labels: options.labels,
      ...kappNamesOf(metadata),
    },
    policy: {
      ...options.policy,
      ownership: { ...ownership, ceilings: context.ceilings },
      allowDataLoss: dataLossAllowedBy(given),
      unknownFields: given[annotations.unknownFields] === 'drop' ? 'drop' : 'refuse',
      yieldRules: yieldRules ? parseYaml(yieldRules, `the annotation ${annotations.yieldRules}`)[0] : undefined,
    },
    dryRun: options.dryRun,
  };
}

/**
 * It reads only what is about deleting, so a spec that could never be deployed is no obstacle. An option that cannot be
 * read is passed over and `onSkipped` told, unless it may be meant to spare something.
 */
export function deleteSettingsOf({ metadata, spec }: AppLike, onSkipped?: (problem: string) => void): DeleteSettings {
  const isReadable = (raw: string) => {
    try {
      return Boolean(parseRawOptions('delete', [raw]));
    } catch (error) {
      if (!(error instanceof StrakeError)) throw error;
      if (/filter|diff-run/.test(raw)) {
        const waysOn = ['correct spec.deploy[0].kapp.delete.rawOptions'];
        throw new StrakeError(`${error.message}, so it is not known what is to stay`, { code: 'invalid', waysOn });
      }
      onSkipped?.(error.message);
      return false;
    }
  };
  const given = spec.deploy?.[0]?.kapp?.delete?.rawOptions ?? [];
  const { policy, dryRun, appliesIgnored } = parseRawOptions('delete', given.filter(isReadable));
  // As under kapp-controller, the App goes after a dry run, and its resources stay.
  const declined = dryRun && { approve: async () => false };
  return { policy: { ...policy, withClaims: appliesIgnored }, ...declined, ...kappNamesOf(metadata) };
}

/** What kapp-controller calls an App's record, and what it used to call it. */
export function kappNamesOf({ name }: AppLike['metadata']): { kappName: string; formerKappName: string } {
  return { kappName: `${name}.app`, formerKappName: `${name}-ctrl` };
}

function kappOf({ deploy = [] }: AppSpec): KappDeploy {
  const kapp = deploy[0]?.kapp;
  if (kapp && deploy.length === 1) return kapp;
  throw new StrakeError('spec.deploy must have exactly one entry, with the key kapp', {
    code: 'invalid',
    waysOn: ['write deploy: [{kapp: {}}]'],
  });
}

/** Where an App's resources go. `home` is the namespace of its identity. */
export function placementOf(spec: AppSpec, home: string): Partial<Placement> {
  const kapp = spec.deploy?.[0]?.kapp ?? {};
  return placementBy(spec.defaultNamespace || home, kapp, parseRawOptions('deploy', kapp.rawOptions));
}

function placementBy(defaultNamespace: string, kapp: KappDeploy, options: KappOptions): Partial<Placement> {
  const into = options.into || kapp.intoNs || undefined;
  const pairs = [...(kapp.mapNs ?? []).flatMap((list) => list.split(',')), ...options.map];
  if (into && pairs.length > 0) {
    throw new StrakeError('intoNs and mapNs exclude each other', { code: 'invalid', waysOn: ['use one of them'] });
  }
  try {
    return { defaultNamespace, into, map: pairs.length > 0 ? Object.fromEntries(pairs.map(pairOf)) : undefined };
  } catch (error) {
    throw errorAbout('mapNs', error);
  }
}

/** The annotation is `true`, or lists the keys of the claims and other holders of data that may go, with commas between. */
export function dataLossAllowedBy({
  [annotations.allowDataLoss]: given = '',
}: Record<string, string>): boolean | Key[] {
  return given === 'true' || (given.includes('/') && given.split(',').map((key) => key.trim()));
}
