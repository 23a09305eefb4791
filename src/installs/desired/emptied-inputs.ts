import { devNull } from 'node:os';
import { basename } from 'node:path';
import { decodeText, StrakeError, stringsAt, type WayOn } from '../../base/index.ts';
import type { AppRef } from '../../deploy/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { isBlank } from '../../manifest/index.ts';
import type { ValuesFile } from '../../render/index.ts';
import type { EmptyInput } from '../../sources/index.ts';
import { generatedName, type InstallName } from '../packages/generated.ts';
import { recallRendered } from './last-render.ts';

/**
 * Throws for an input of a deployed app that has become empty: deploying it would reset values and prune what they had
 * switched on. `before` names those that were empty at the last deploy. Where that is not known, a blank key may be a
 * placeholder, and only an object without keys is refused.
 */
export function refuseEmptied(
  empty: readonly EmptyInput[],
  before: readonly string[] | undefined,
  install: InstallName,
): void {
  // A blank key in this Secret is how kctrl and the dashboard give an install no values.
  const isMeant = ({ name }: EmptyInput) => name.endsWith(` of the Secret ${generatedName(install, 'values')}`);
  const isNew = ({ name, isKeyless }: EmptyInput) => (before ? !before.includes(name) : isKeyless);
  const emptied = empty.find((input) => isNew(input) && !isMeant(input));
  if (!emptied) return;
  const { name, holds, isKeyless } = emptied;
  const loss = holds === 'values' ? 'the values that it held would be reset' : 'what it held would be deleted';
  const consent: WayOn =
    holds === 'values'
      ? 'if it is to hold no values, leave it out, or write {} in the place of its content'
      : { kind: 'allowEmpty', goal: 'if that is what you mean, take it out of the spec, or allow it' };
  throw new StrakeError(`${name} ${isKeyless ? 'has no keys' : 'is empty'}, and ${loss}`, {
    code: 'needs-consent',
    waysOn: ['restore its content', consent],
  });
}

/** For a deploy that names its empty inputs in its memo, as `empty`. */
export async function refuseEmptiedSinceDeploy(
  client: KubeClient,
  app: AppRef,
  empty: readonly EmptyInput[],
  signal: AbortSignal,
): Promise<void> {
  const last = empty.length > 0 && (await recallRendered(client, app, signal));
  if (last) refuseEmptied(empty, last.memo ? stringsAt(last.memo, 'empty') : undefined, app);
}

/** Throws for a chart's file of values that has become empty since the last deploy, and gives the memo for this one. */
export async function checkedValues(
  client: KubeClient,
  app: AppRef,
  files: readonly ValuesFile[] | undefined,
  signal: AbortSignal,
): Promise<{ empty: string[] }> {
  const empty = (files ?? [])
    .filter(({ name, content }) => name !== devNull && isBlank(decodeText(content, name)))
    // By their own names, since the folder may differ from run to run.
    .map(({ name }): EmptyInput => ({ name: `the file ${basename(name)}`, holds: 'values' }));
  await refuseEmptiedSinceDeploy(client, app, empty, signal);
  return { empty: empty.map(({ name }) => name) };
}
