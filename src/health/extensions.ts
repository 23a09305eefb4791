// The kinds that extend the API.
import { objectAt } from '../base/index.ts';
import type { Resource } from '../manifest/index.ts';
import { because, conditionOf } from './status.ts';
import { failed, ready, type Verdict, waiting } from './verdict.ts';

export function crdHealth(crd: Resource): Verdict {
  const refusal = conditionOf(crd, 'NamesAccepted', 'False');
  if (refusal) {
    // A CRD's status has no generation. A refusal is out of date when the name that it quotes has left the spec.
    const [, name] = /"([^"]+)"/.exec(refusal.message ?? '') ?? [];
    const names = Object.values(objectAt(crd, 'spec', 'names') ?? {}).flat();
    return (!name || names.includes(name) ? failed : waiting)(because('its names are refused', refusal));
  }
  return conditionOf(crd, 'Established', 'True') ? ready : waiting('it is not yet established');
}

export function apiServiceHealth(service: Resource): Verdict {
  const available = conditionOf(service, 'Available');
  return available?.status === 'True' ? ready : waiting(because('its API is not available', available));
}
