import {
  assess,
  bindingOfClass,
  type ClusterFacts,
  isInconclusive,
  isKind,
  loadHealthRules,
  promiseOfCrd,
} from '../health/index.ts';
import {
  groupKindOf,
  identityOf,
  type LiveObject,
  type Manifest,
  type Resource,
  splitApiVersion,
} from '../manifest/index.ts';
import type { Mask } from '../mask/index.ts';
import { findConfigDocuments, isConfigDocument, parseConfig } from './config/config.ts';
import type { Evaluators } from './config/evaluators.ts';
import type { HealthState } from './inspect/index.ts';
import { isCrd, kindDefinedBy } from './kinds.ts';
import { addObjects } from './secrets.ts';

const undecided: HealthState = {
  state: 'unknown',
  cause: 'it reports no verdict, and only its CRD can tell whether one is to come',
};

/** Judges objects as they are given, in order. The kapp Configs, CRDs and storage classes among them stand in for the cluster. */
export async function assessManifests(
  all: readonly Manifest[],
  evaluators: Evaluators,
  mask: Mask,
): Promise<{ object: Resource; health: HealthState }[]> {
  const manifests = all.filter((manifest) => !isConfigDocument(manifest));
  const config = await parseConfig(findConfigDocuments(all), evaluators);
  const objects = manifests.map(({ resource }) => resource);
  addObjects(mask, objects, config);
  const rules = await loadHealthRules(manifests, config.waitRules, evaluators);
  const crds = new Map(
    objects.filter((each) => isCrd(identityOf(each))).map((crd) => [groupKindOf(kindDefinedBy(crd)), crd]),
  );
  const classes = objects.filter((each) => isKind(each, 'StorageClass.storage.k8s.io'));

  const lackingCrd = new Set<Resource>();
  const cluster: ClusterFacts = {
    async promiseOf(object) {
      const crd = crds.get(groupKindOf(identityOf(object)));
      if (!crd) lackingCrd.add(object);
      return crd && promiseOfCrd(crd, splitApiVersion(object.apiVersion).version);
    },
    async bindingOf(_, className) {
      const storageClass = classes.find(({ metadata }) => metadata.name === className);
      return storageClass ? bindingOfClass(storageClass) : 'unknown';
    },
  };
  const reports = objects.map(async (object) => {
    // No rule depends on the UID and the resource version that a file may lack.
    const verdict = await assess(object as LiveObject, { ...rules, cluster });
    const isUndecided = verdict.state === 'ready' && lackingCrd.has(object) && isInconclusive(object);
    return { object, health: isUndecided ? undecided : verdict };
  });
  return Promise.all(reports);
}
