// Whose fields are the leftovers of an earlier manifest, and whose are rightly their own.
import { objectAt, valueAt } from '../../base/index.ts';
import { identityOf, type LiveObject, type ManagedFieldsEntry, type Resource } from '../../manifest/index.ts';
import {
  isApiService,
  isCrd,
  isJob,
  isPod,
  isRole,
  isSecret,
  isServiceAccount,
  isStorage,
  isWebhookConfiguration,
} from '../kinds.ts';
import { stampAnnotation } from '../stamp.ts';
import { childOf, type FieldSet, isOurEntry, isWhole, members, union } from './field-set.ts';

export type Role =
  | 'ours'
  /** Deployed the object until now: all that it holds came from a manifest, or from the server's defaults. */
  | 'predecessor'
  /** Once wrote the whole object, and so holds the server's defaults too. */
  | 'creator'
  /** Changed some fields, and does not say that it wants them kept. */
  | 'editor'
  /** Asks for its fields, as we do for ours. */
  | 'applier'
  /** Writes through `status` or `scale`. */
  | 'controller';

/** What one manager holds of a value. */
export interface Claim {
  entry: ManagedFieldsEntry;
  role: Role;
  set: FieldSet;
}

/** What is known of how an object came to be as it is. */
export interface Provenance {
  /** The manifests that were applied before, by Strake or by the tool that it replaces. */
  previous: readonly Resource[];
  /** `now`: this write adopts it. `earlier`: another did. `never`: the app made it, or only keeps it up to date. */
  adopted: 'now' | 'earlier' | 'never';
  /** A new manifest is the reason for this write, which is no repair or takeover. */
  manifestChanged: boolean;
}

/** Also at an adoption where nothing tells what was applied before. */
export function mayBeNewManifest({ manifestChanged, adopted, previous }: Provenance): boolean {
  return manifestChanged || (adopted === 'now' && previous.length === 0);
}

const deployTool =
  /helm|^(kapp|strake|kubectl(-create|-replace|-client-side-apply|-last-applied)?|kustomize-controller|argocd-controller|before-first-apply)$/;
const manifestCreator = /^(kapp|helm|kubectl-(create|replace|client-side-apply))$/;

/** Their creator can hold data, or values that the cluster assigned, which no manifest ever had. */
const filledIn = [
  isSecret,
  isStorage,
  isPod,
  isJob,
  isServiceAccount,
  isRole,
  isCrd,
  isApiService,
  isWebhookConfiguration,
];

export function hasOtherManagers(live: LiveObject): boolean {
  return live.metadata.managedFields?.some((entry) => !isOurEntry(entry) && !entry.subresource) ?? false;
}

export function claimsOn(live: LiveObject, desired: Resource, { previous, adopted }: Provenance): Claim[] {
  const identity = identityOf(live);
  const entries = live.metadata.managedFields ?? [];
  const deployer = adopted === 'now' && !isSecret(identity) ? mainManager(entries, desired) : undefined;
  const creatorTells = adopted === 'now' && previous.length === 0 && !filledIn.some((test) => test(identity));

  const roleOf = (entry: ManagedFieldsEntry): Role => {
    const { manager = '', operation, subresource, fieldsV1 } = entry;
    if (isOurEntry(entry)) return 'ours';
    if (subresource) return 'controller';
    // Whoever wrote our stamp wrote a copy of our object, as a restore does, and has no wishes of its own.
    if (objectAt(fieldsV1, 'f:metadata', 'f:annotations', `f:${stampAnnotation}`)) return 'creator';
    const isTool = isDeployTool(manager);
    if (operation !== 'Apply') {
      if (creatorTells && manifestCreator.test(manager)) return 'predecessor';
      return isTool || adopted !== 'never' ? 'creator' : 'editor';
    }
    if (adopted === 'now' && (isTool || entry === deployer)) return 'predecessor';
    return isHelm(entry) || (isTool && adopted === 'earlier') ? 'editor' : 'applier';
  };
  return entries.map((entry) => {
    const set = entry.fieldsV1 ?? {};
    return { entry, role: roleOf(entry), set: isSecret(identity) ? withStringDataAsData(set) : set };
  });
}

export function isDeployTool(manager: string): boolean {
  return deployTool.test(manager);
}

export function isHelm({ manager = '' }: ManagedFieldsEntry): boolean {
  return manager.includes('helm');
}

/** The manager that holds most of the manifest's content. If it applied that, it deployed the object, whatever its name. */
function mainManager(entries: readonly ManagedFieldsEntry[], desired: Resource): ManagedFieldsEntry | undefined {
  const content = { ...desired, metadata: undefined };
  const shares = entries.map(({ fieldsV1 = {} }) => countShared(fieldsV1, content));
  const most = Math.max(1, ...shares);
  return entries[shares.indexOf(most)];
}

function countShared(set: FieldSet, value: Resource[string]): number {
  if (value === undefined) return 0;
  if (isWhole(set)) return 1;
  return members(set).reduce((sum, [member, inner]) => sum + countShared(inner, childOf(value, member)), 0);
}

/** The server notes the keys that were applied as `stringData` under that name, and gives their `data` to nobody. */
function withStringDataAsData(set: FieldSet): FieldSet {
  const keys = valueAt(set, 'f:stringData');
  return keys ? union(set, { 'f:data': keys }) : set;
}
