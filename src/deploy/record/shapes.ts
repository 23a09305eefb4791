// A record lies where users can edit it. These check the fields that the engine would trip over.
import { hasFields, isNumber, isObject, isText, listOf, optional } from '../../base/index.ts';

export function isHead(value: unknown): boolean {
  const isApp = (app: unknown) => hasFields(app, { kind: isText, namespace: isText, name: isText });
  const isHolder = (holder: unknown) => hasFields(holder, { host: isText, pid: isNumber });
  const ofSource = {
    name: isText,
    version: optional(isText),
    commit: optional(isText),
    digest: optional(isText),
    address: optional(isText),
  };
  const ofRevision = {
    number: isNumber,
    parts: isPartCount,
    status: isText,
    startedAt: isText,
    description: isText,
    source: optional((source) => hasFields(source, ofSource)),
    by: optional(isText),
  };
  return hasFields(value, {
    id: isText,
    app: isApp,
    movedFrom: optional(isApp),
    movedTo: optional(isApp),
    revisions: listOf((revision) => hasFields(revision, ofRevision)),
    lease: optional((lease) => hasFields(lease, { holder: isHolder, renewedAt: isNumber })),
    parts: optional(listOf(isText)),
    takingOver: optional(isText),
    stack: optional((stack) => hasFields(stack, { name: isText, target: optional(isText), needs: listOf(isText) })),
  });
}

function isPartCount(value: unknown): boolean {
  return typeof value === 'number' && value <= 1000;
}

export function isInventory(value: unknown): boolean {
  const ofEntry = {
    key: isText,
    version: isText,
    plural: isText,
    // Whatever is neither shared nor inherited may be deleted, so a garbled word must not pass.
    tenure: (tenure: unknown) => ['created', 'adopted', 'inherited', 'shared'].some((known) => known === tenure),
    carried: optional(listOf((labels) => hasFields(labels, { path: Array.isArray, labels: isObject }))),
  };
  return hasFields(value, { entries: listOf((entry) => hasFields(entry, ofEntry)), config: listOf(isObject) });
}

export function isRevisionContent(value: unknown): boolean {
  const ofResource = { apiVersion: isText, kind: isText, metadata: isObject };
  return hasFields(value, {
    resources: listOf((resource) => hasFields(resource, ofResource)),
    secrets: optional(listOf(isText)),
  });
}
