import { asText, type JsonPath, leavesOf, objectAt, valueAt } from '../base/index.ts';
import type { Config } from './config/config.ts';
import { expand } from './config/path-pattern.ts';
import { isSecret } from './kinds.ts';
import type { Want } from './prepare/want.ts';

/** The paths of a resource whose values are shown nowhere. A Secret's data is masked in any case. */
export function maskedPaths(resource: Want['resource'], config: Config): JsonPath[] {
  return config.maskRules.filter(({ matches }) => matches(resource)).flatMap(({ path }) => expand(resource, path));
}

/** Shorter values would match ordinary words. Secrets also hold words such as `admin`, which logs use for other things. */
const shortest = { inReplies: 3, inLogs: 6 };

export type Redactor = (text: string) => string;

/** Masks an app's secret values in what its containers say, which comes line by line. It keeps none of the resources. */
export function logRedactorFor(wants: readonly Want[], config: Config): Redactor {
  const values = wants.flatMap((want) => spellingsOfSecrets(want, config));
  const lines = values.flatMap((value) => value.split('\n')).map((line) => line.trim());
  // A database's name is often its workload's too. That is no secret, and a cause could not be read without it.
  const names = lines.length > 0 ? wants.map(({ identity }) => identity.name).join(' ') : '';
  return redactorOf(lines, shortest.inLogs, names);
}

function redactorOf(spellings: readonly string[], leastLength: number, publicText = ''): Redactor {
  const secrets = [...new Set(spellings)]
    .filter(({ length }) => length >= leastLength)
    .sort((a, b) => b.length - a.length);
  return (text) =>
    secrets
      .filter((secret) => text.includes(secret) && !publicText.includes(secret))
      .reduce((result, secret) => result.replaceAll(secret, '(masked)'), text);
}

function spellingsOfSecrets({ resource, type }: Want, config: Config): string[] {
  const encoded = isSecret(type) ? Object.values(objectAt(resource, 'data') ?? {}).map(asText) : [];
  const plain = [
    ...encoded.map((value) => Buffer.from(value, 'base64').toString().trim()),
    ...maskedPaths(resource, config).flatMap((path) => leavesOf(valueAt(resource, ...path))),
  ];
  return [...encoded, ...plain, ...plain.map((value) => JSON.stringify(value).slice(1, -1))];
}
