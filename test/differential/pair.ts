// One object's way from manifest A to manifest B, held against a plain create of B.

import { expect } from 'vitest';
import { deployApp, diffObjects } from '../../src/deploy/index.ts';
import { hasStatus } from '../../src/kube/index.ts';
import type { Cluster } from '../support/cluster.ts';
import { diceFrom } from '../support/dice.ts';
import { engineOptions } from '../support/options.ts';
import { additions, edits } from './edits.ts';
import { choicesFor, kinds, manifestOf } from './manifests.ts';
import { leavesFields, tools } from './tools.ts';

export interface Pair {
  a;
  b;
  /** Who deploys A, if not Strake. */
  tool?: string;
  /** Strake takes A over as it is, before B. */
  takeover: boolean;
  edit?: string;
  addition?: string;
  /** B is A, and is deployed as the controller repairs drift. */
  repair: boolean;
}

export function pairOf(seed: string, number: number, group: string): Pair {
  const dice = diceFrom(seed, number);
  const kind = dice.pick(kinds);
  const [a, b] = choicesFor(seed, number).map((choose) => manifestOf(kind, `pair-${number}`, group, choose));
  const tool = dice.chance(0.55)
    ? dice.pick(Object.keys(tools).filter((name) => !leavesFields(name, a.kind)))
    : undefined;
  const takeover = tool !== undefined && dice.chance(0.5);
  const isOurs = !tool || takeover;
  const possible = Object.keys(edits).filter((name) => edits[name].at(a));
  const edit = (isOurs || tools[tool].keepsManifest) && dice.chance(0.6) ? dice.pick(possible) : undefined;
  const fitting = Object.keys(additions).filter((name) => a.kind !== 'Job' && additions[name](structuredClone(a)));
  const addition = edit !== "the container's name" && dice.chance(0.3) ? dice.pick(fitting) : undefined;
  const repair = isOurs && edit !== undefined && dice.chance(0.25);
  return { a, b: repair ? a : b, tool, takeover, edit, addition, repair };
}

/** Throws where the outcome is wrong. `refused` is right where only a new object can be what B asks for. */
export async function play(cluster: Cluster, pair: Pair): Promise<'updated' | 'refused'> {
  const { a, b, tool, repair } = pair;
  const { client, namespace } = cluster;
  const { name } = a.metadata;
  const type = await cluster.typeOf(a);
  const read = () => client.get(type, { name });
  const deploy = (resource, options) => {
    const manifests = [{ resource: structuredClone(resource), origin: { at: () => ({ file: name }) } }];
    return deployApp(
      client,
      engineOptions({
        app: { kind: 'cli', namespace, name: `${name}-app` },
        manifests,
        wait: false,
        ...options,
      }),
    );
  };
  const change = async (fieldManager: string, alter: (live) => unknown) => {
    const live = await read();
    alter(live);
    await client.replace(type, live, { fieldManager }).catch((error) => {
      // A controller wrote its status in between. An edit that the server refuses is no edit.
      if (hasStatus(error, 409)) return change(fieldManager, alter);
      if (!hasStatus(error, 422) || fieldManager !== 'kubectl-edit') throw error;
    });
  };

  let options = tool ? await tools[tool].deploy(cluster, a) : {};
  if (!tool) await deploy(a, {});
  if (pair.takeover) {
    const before = await read();
    await deploy(a, options);
    expect((await read()).spec, 'a takeover changes no spec').toEqual(before.spec);
    options = { predecessor: options.predecessor && { ...options.predecessor, resources: [] } };
  }
  const edit = edits[pair.edit];
  if (edit) await change('kubectl-edit', (live) => edit.change(edit.at(live), live));
  const wanted = structuredClone(b);
  if (pair.addition) {
    await change('operator', additions[pair.addition]);
    additions[pair.addition](wanted);
  }

  wanted.metadata.name = `${name}-fresh`;
  const fresh = comparable(await client.create(type, wanted, { dryRun: true }));
  const before = await read();
  let shown = [];
  const approve = async (proposal) => {
    shown = (await proposal.diff()).flatMap(({ fields }) => fields);
    return true;
  };
  const refusal = await deploy(b, { ...options, mode: repair ? 'repair' : undefined, approve }).then(
    () => undefined,
    (error) => error,
  );
  const after = await read();
  if (refusal) {
    if (refusal.code !== 'immutable') throw refusal;
    expect(after.spec, 'a refusal changes nothing').toEqual(before.spec);
    expect(immutablePart(fresh), `it was refused: ${refusal.message}`).not.toEqual(immutablePart(comparable(before)));
  } else {
    expect(comparable(after), 'it equals a fresh install').toEqual(fresh);
    expect(placesOf(shown), 'the diff foretold it').toEqual(placesOf(diffObjects(before, after, [])));
    expect(
      (await deploy(b, { predecessor: options.predecessor && { ...options.predecessor, resources: [] } })).outcome,
    ).toBe('unchanged');
  }
  await client.delete(type, { name });
  return refusal ? 'refused' : 'updated';
}

/** Marks of tools and controllers. kapp's labels stay, since selectors are immutable. */
const marks =
  /^(strake\.dev\/|kapp\.k14s\.io\/(app|association)$|deployment\.kubernetes\.io\/|deprecated\.daemonset\.)|(controller-uid|job-name)$/;
const allocated = /^(nodePort|healthCheckNodePort|clusterIPs?)$/;

/** Without what differs between any two installs. Where another writer's item stands in its list is that writer's affair. */
function comparable({ metadata: { labels, annotations }, status, ...body }) {
  const cleaned = (key: string, value) => {
    if (allocated.test(key) && !String(value).includes('None')) return 'allocated';
    if (key === 'env' || key === 'containers') {
      const isTheirs = ({ name }) => Number(name === 'THEIRS' || name === 'sidecar');
      return value.toSorted((one, other) => isTheirs(one) - isTheirs(other));
    }
    const isEmpty = /^(labels|annotations|matchLabels)$/.test(key) && Object.keys(value).length === 0;
    return marks.test(key) || isEmpty ? undefined : value;
  };
  return JSON.parse(
    JSON.stringify({ labels, annotations, ...body, status: body.kind === 'Gadget' ? status : undefined }),
    cleaned,
  );
}

function immutablePart({ kind, spec }) {
  if (kind === 'Job') return [spec.completions, spec.template];
  return [spec?.podManagementPolicy, spec?.clusterIP === 'None'];
}

/** A controller may write the first annotation at any time, so those count one by one. */
function placesOf(changes): string[] {
  const split = (change) =>
    change.path.join('.') === 'metadata.annotations'
      ? Object.entries(change.value).map(([key, value]) => ({ ...change, path: [...change.path, key], value }))
      : change;
  const differs = (key: string) => allocated.test(key) || marks.test(key);
  return changes
    .flatMap(split)
    .filter(({ path }) => !path.some(differs))
    .map((change) => JSON.stringify(change, (key, value) => (differs(key) ? undefined : value)))
    .sort();
}
