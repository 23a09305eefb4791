// An update that leaves out one of these fields of a Service keeps the old value, where a create gets the default.
import { objectAt, stringAt } from '../../base/index.ts';
import { ApiError } from '../../kube/index.ts';
import { identityOf, type LiveObject, type Resource } from '../../manifest/index.ts';
import { withValue } from '../config/path-pattern.ts';
import { isService } from '../kinds.ts';
import { describeField, type LiveField } from './live-field.ts';
import { mayBeNewManifest, type Provenance } from './managers.ts';

function isRemoved(removed: readonly LiveField[], name: string): boolean {
  return removed.some((field) => describeField(field) === name);
}

function hasAddress(service: Resource): boolean {
  return isService(identityOf(service)) && stringAt(service, 'spec', 'type') !== 'ExternalName';
}

/** Spells out the default of a dropped IP family policy. */
export function withRetainedReset(object: Resource, live: LiveObject, removed: readonly LiveField[]): Resource {
  if (!hasAddress(object) || !isRemoved(removed, 'spec.ipFamilyPolicy')) return object;
  const isBare = stringAt(object, 'spec', 'clusterIP') === 'None' && !objectAt(object, 'spec', 'selector');
  const byDefault = isBare ? 'RequireDualStack' : 'SingleStack';
  const path = ['spec', 'ipFamilyPolicy'];
  return stringAt(live, ...path) === byDefault ? object : withValue(object, path, byDefault);
}

/** The refusal that the server does not give: it accepts the update of a headless Service, and leaves it headless. */
export function retainedRefusal(
  intended: Resource,
  live: LiveObject,
  removed: readonly LiveField[],
  provenance: Provenance,
): ApiError | undefined {
  if (!hasAddress(intended) || stringAt(live, 'spec', 'clusterIP') !== 'None') return undefined;
  if (stringAt(intended, 'spec', 'clusterIP') || stringAt(intended, 'spec', 'clusterIPs', 0)) return undefined;
  const wasAskedFor = provenance.previous.some((manifest) => stringAt(manifest, 'spec', 'clusterIP') === 'None');
  if (!mayBeNewManifest(provenance) && !wasAskedFor && !isRemoved(removed, 'spec.clusterIP')) return undefined;
  const message = 'field is immutable: a headless Service cannot be given an address';
  const cause = { reason: 'FieldValueForbidden', field: 'spec.clusterIP', message };
  return new ApiError(422, { reason: 'Invalid', message: `${cause.field}: ${message}`, details: { causes: [cause] } });
}
