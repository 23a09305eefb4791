// An app whose inputs are those of its last revision takes that revision's manifests, and starts no Helm or kustomize.
import { createHmac, randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { hasFields, isText, listFiles, listOf, readUserFile, StrakeError, statUserFile } from '../../base/index.ts';
import { type AppRef, addRevision, findRecord, loadRevisionWithMemo } from '../../deploy/index.ts';
import type { KubeClient } from '../../kube/index.ts';
import { originNamed } from '../../manifest/index.ts';
import { areReadsCurrent, type Fingerprint, isFingerprint, mentionsApis } from '../../render/index.ts';
import type { ManifestOptions } from './options.ts';
import { type OpenedInput, renderContextOf } from './packages.ts';
import type { ParsedInput, PlainInput } from './parse.ts';
import { firstYttAnnotation } from './ytt-marks.ts';

/** What a revision's manifests were made from. It would confirm a guess at a secret, so it is stored only in a Secret. */
type InputsMemo = {
  salt: string;
  /** Of the files and the values. Strake's version is left out, since an upgrade must change no generated password. */
  digest: string;
  /** What the renders asked of the cluster. */
  fingerprints: Fingerprint[];
  emptyFiles: string[];
  warnings: string[];
};

function isInputsMemo(value: unknown): value is InputsMemo {
  const [texts, fingerprints] = [listOf(isText), listOf(isFingerprint)];
  return hasFields(value, { salt: isText, digest: isText, fingerprints, emptyFiles: texts, warnings: texts });
}

export interface Recallable extends ParsedInput {
  /** To be stored with the revision. Absent if the manifests came from there, or cannot be recalled. */
  memo?: object;
  isRecalled?: boolean;
}

type Render = (options: ManifestOptions) => Promise<ParsedInput & { fingerprints: Fingerprint[] }>;

export async function recallOrRender(
  inputs: readonly OpenedInput[],
  options: ManifestOptions & Required<Pick<ManifestOptions, 'history'>>,
  render: Render,
): Promise<Recallable> {
  const last = await lastRevisionOf(options.history, options.signal);
  const salt = last?.memo.salt ?? randomBytes(16).toString('base64url');
  const identity = await identify(inputs, salt, options);
  if (!identity) return render(options);
  const { digest, mayAskForApis } = identity;

  if (last?.memo.digest === digest && (await areAllCurrent(last.memo.fingerprints, options))) {
    const { content, memo, number } = last;
    addRevision(options.mask, content);
    for (const warning of memo.warnings) options.onNotice?.('warning', warning);
    const origin = originNamed(`revision ${number}`);
    const manifests = content.resources.map((resource) => ({ resource, origin }));
    return { manifests, emptyFiles: memo.emptyFiles, isRecalled: true };
  }
  if (options.history.rendered) return options.history.rendered;

  const warnings: string[] = [];
  const onNotice: ManifestOptions['onNotice'] = (level, text) => {
    if (level === 'warning') warnings.push(text);
    options.onNotice?.(level, text);
  };
  const { manifests, emptyFiles, fingerprints: asked } = await render({ ...options, onNotice });
  // A file that was edited during the render must not pass for what was rendered.
  if ((await identify(inputs, salt, options))?.digest !== digest) return { manifests, emptyFiles };
  // Every CRD that anyone installs changes the cluster's APIs.
  const matters = ({ topic }: Fingerprint['reads'][number]) => mayAskForApis || topic !== 'kubernetesAPIs';
  const fingerprints = asked.map((one) => ({ ...one, reads: one.reads.filter(matters) }));
  const memo: InputsMemo = { salt, digest, fingerprints, emptyFiles, warnings };
  return { manifests, emptyFiles, memo };
}

/** Undefined unless it has succeeded and has a memo. Whatever keeps it from being read, the plan reports if it matters. */
async function lastRevisionOf({ client, app }: { client: KubeClient; app: AppRef }, signal: AbortSignal) {
  try {
    const head = (await findRecord(client, app, signal))?.head;
    const last = head?.revisions.at(-1);
    if (!head || last?.status !== 'succeeded') return undefined;
    const { content, memo } = (await loadRevisionWithMemo(client, head, last, signal)) ?? {};
    return content && isInputsMemo(memo) ? { content, memo, number: last.number } : undefined;
  } catch (error) {
    if (error instanceof StrakeError && ['forbidden', 'invalid'].includes(error.code)) return undefined;
    throw error;
  }
}

async function areAllCurrent(fingerprints: readonly Fingerprint[], options: ManifestOptions): Promise<boolean> {
  const context = renderContextOf(options);
  return (await Promise.all(fingerprints.map((one) => areReadsCurrent(one, context)))).every(Boolean);
}

async function identify(inputs: readonly OpenedInput[], salt: string, options: ManifestOptions) {
  const { appName, namespace, allowEmpty = false, values = [] } = options;
  const hmac = createHmac('sha256', salt);
  const add = (...parts: (string | Uint8Array)[]) => {
    hmac.update(`${parts.length}:`);
    for (const part of parts) hmac.update(`${Buffer.byteLength(part)}:`).update(part);
  };
  add(appName, namespace, String(allowEmpty));
  add(...values.map(({ content }) => content));
  let mayAskForApis = values.some(({ content }) => mentionsApis(content));
  const hasTemplates = inputs.some(({ plain }) => plain && firstYttAnnotation(plain.files));
  for (const { plain, packaged } of inputs) {
    const found = await packaged?.identify();
    if (found) add(found.digest);
    else if (plain?.place) for (const [name, content] of filesOf(plain, plain.place, hasTemplates)) add(name, content);
    else return undefined;
    add();
    mayAskForApis ||= found?.mayAskForApis ?? false;
  }
  return { digest: hmac.digest('base64url'), mayAskForApis };
}

/** By their paths within the input. A template can read any file of its folder. */
function filesOf({ name, files }: PlainInput, place: string, all: boolean): [string, string | Uint8Array][] {
  const manifests = files.map((file): [string, string] => [file.name.slice(name.length), file.text]);
  if (!all || !statUserFile(place, name).isDirectory()) return manifests;
  const others = listFiles(place).filter(({ path }) =>
    statSync(join(place, path), { throwIfNoEntry: false })?.isFile(),
  );
  return [...manifests, ...others.map(({ path }): [string, Buffer] => [path, readUserFile(join(place, path))])];
}
