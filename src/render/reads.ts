import { createHmac, randomBytes } from 'node:crypto';
import { canonicalJson, hasFields, isText, type Json, listOf, StrakeError, valueAt } from '../base/index.ts';
import {
  type KeyedData,
  type Platform,
  type ResolvedImage,
  resolveImage,
  type VersionSelection,
} from '../sources/index.ts';
import type { ClusterReply } from './chart/relay.ts';
import type { RenderContext, ServedApis } from './context.ts';
import { essenceOfLookup, lookUp } from './lookup.ts';
import type { TemplateStep } from './steps.ts';

/** An object's keys and their values, sorted by key. */
export type KeyedFiles = [key: string, bytes: Uint8Array][];

/** What a render can ask of the world: for each topic, what it asks about and what it learns. */
interface Topics {
  Secret: { subject: string; answer: KeyedFiles };
  ConfigMap: { subject: string; answer: KeyedFiles };
  metadata: { subject: string[]; answer: Json | undefined };
  kubernetesVersion: { subject: null; answer: string };
  kubernetesAPIs: { subject: null; answer: ServedApis };
  image: { subject: { image: string; tagSelection?: VersionSelection; platform?: Platform }; answer: ResolvedImage };
  /** The subject is a path in the cluster's API. */
  lookup: { subject: string; answer: ClusterReply };
}

type Topic = keyof Topics;
type Answerers = {
  [T in Topic]: (subject: Topics[T]['subject'], context: RenderContext) => Promise<Topics[T]['answer']>;
};

/** One question that a render asked, and a digest of the answer. */
export type Read<Of extends Topic = Topic> = {
  [T in Of]: { topic: T; subject: Topics[T]['subject']; digest: string };
}[Of];

/** Everything that a render read. It holds no value of a Secret, but would confirm a guess, so it is stored only in one. */
export type Fingerprint = {
  salt: string;
  /** Of the steps, the fetched files and the App's name. */
  digest: string;
  /** A change to a Secret or ConfigMap named here is a reason to look again. */
  reads: Read[];
};

/** The inputs of a render that are known before it starts. */
export interface RenderSubject {
  steps: readonly TemplateStep[];
  /** Equal ids mean equal files. */
  contentId: string;
}

const answerers: Answerers = {
  Secret: async (name, { sources, app }) => keyedFiles(await sources.readSecret?.(name), 'Secret', name, app),
  ConfigMap: async (name, { sources, app }) => keyedFiles(await sources.readConfigMap?.(name), 'ConfigMap', name, app),
  async metadata(field, { app: { name, namespace, uid, labels = {}, annotations = {} } }) {
    return valueAt({ name, namespace, uid, labels, annotations }, ...field);
  },
  kubernetesVersion: async (_, { cluster }) => (await cluster.version()).replace(/^v|[-+].*/gs, ''),
  kubernetesAPIs: (_, { cluster }) => cluster.apis(),
  image: ({ image, ...options }, { sources }) => resolveImage(image, sources, options),
  lookup: lookUp,
};

function keyedFiles(object: KeyedData | undefined, kind: string, name: string, app: { namespace: string }): KeyedFiles {
  if (object) return Object.entries(object.data).sort(([a], [b]) => (a < b ? -1 : 1));
  throw new StrakeError(`the ${kind} ${app.namespace}/${name} does not exist`, { code: 'not-found' });
}

/** The only way from a step to the world, so that the fingerprint cannot miss a read. Each question is asked once. */
export class Reads {
  readonly #context: RenderContext;
  readonly #salt = randomBytes(16).toString('base64url');
  readonly #answers = new Map<string, Promise<unknown>>();
  readonly #reads: Read[] = [];

  constructor(context: RenderContext) {
    this.#context = context;
  }

  ask<T extends Topic>(topic: T, subject: Topics[T]['subject']): Promise<Topics[T]['answer']> {
    const question = canonicalJson([topic, subject]);
    const answer = this.#answers.get(question) ?? this.#record(topic, subject);
    this.#answers.set(question, answer);
    return answer as Promise<Topics[T]['answer']>;
  }

  async #record<T extends Topic>(topic: T, subject: Topics[T]['subject']): Promise<unknown> {
    const { answer, digest } = await observe({ topic, subject }, this.#salt, this.#context);
    this.#reads.push({ topic, subject, digest } as Read);
    return answer;
  }

  fingerprint(subject: RenderSubject): Fingerprint {
    return { salt: this.#salt, digest: subjectDigest(subject, this.#salt, this.#context), reads: [...this.#reads] };
  }
}

/** Checks the shape of a stored fingerprint, which another version of Strake may have written. */
export function isFingerprint(value: unknown): value is Fingerprint {
  const isTopic = (topic: unknown) => typeof topic === 'string' && Object.hasOwn(answerers, topic);
  const isRead = (read: unknown) => hasFields(read, { topic: isTopic, digest: isText });
  return hasFields(value, { salt: isText, digest: isText, reads: listOf(isRead) });
}

/**
 * Whether a render would read now what it read then, so that its result can be used again. Runs no step. It throws
 * where it cannot tell: a render after a passing fault would make new passwords for nothing.
 */
export async function isStillCurrent(
  fingerprint: Fingerprint,
  subject: RenderSubject,
  context: RenderContext,
): Promise<boolean> {
  const { salt, digest } = fingerprint;
  return digest === subjectDigest(subject, salt, context) && areReadsCurrent(fingerprint, context);
}

/** The same for a caller that knows the steps and the files to be unchanged. */
export async function areReadsCurrent({ salt, reads }: Fingerprint, context: RenderContext): Promise<boolean> {
  const holds = async <T extends Topic>(read: Read<T>) => (await observe(read, salt, context)).digest === read.digest;
  const results = await Promise.allSettled(reads.map(holds));
  context.sources.signal.throwIfAborted();
  // An input that no longer exists counts as changed. The render that follows reports which step needs it.
  const isGone = (error: unknown) => error instanceof StrakeError && error.code === 'not-found';
  if (results.some((result) => (result.status === 'fulfilled' ? !result.value : isGone(result.reason)))) return false;
  const failure = results.find((result) => result.status === 'rejected');
  if (failure) throw failure.reason;
  return true;
}

async function observe<T extends Topic>(
  { topic, subject }: { topic: T; subject: Topics[T]['subject'] },
  salt: string,
  context: RenderContext,
): Promise<{ answer: Topics[T]['answer']; digest: string }> {
  const answer = await answerers[topic](subject, context);
  const compared = topic === 'lookup' ? await essenceOfLookup(answer as ClusterReply, context) : answer;
  return { answer, digest: digestOf(compared, salt) };
}

/** The versions of Strake and of its programs are left out, since upgrading the controller must change no app. */
function subjectDigest({ steps, contentId }: RenderSubject, salt: string, { app, sources }: RenderContext): string {
  return digestOf([steps, contentId, app.name, app.namespace, sources.tenantGuard], salt);
}

function digestOf(value: unknown, salt: string): string {
  const hmac = createHmac('sha256', salt);
  const feed = (part: unknown): void => {
    if (part instanceof Uint8Array) hmac.update(`${part.length}:`).update(part);
    else if (!Array.isArray(part)) hmac.update(`${canonicalJson(part)},`);
    else {
      hmac.update(`[${part.length}]`);
      part.forEach(feed);
    }
  };
  feed(value);
  return hmac.digest('base64url');
}
