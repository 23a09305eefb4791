import * as checks from '../../src/health/cel.ts';
import * as manifests from '../../src/manifest/limits.ts';
import { formatBytes as size, limits as sources } from '../../src/sources/limits.ts';
import { maxLength as maxReferenceLength } from '../../src/sources/oci/reference.ts';
import { maxFileBytes as maxStackBytes } from '../../src/stacks/file/read.ts';
import { maxIntegerBits } from '../../src/starlark/integers.ts';
import * as starlark from '../../src/starlark/limits.ts';
import { maxNesting as maxCodeNesting } from '../../src/starlark/syntax/scanner.ts';
import * as ytt from '../../src/ytt/limits.ts';
import { maxPatternLength, maxSearchWork } from '../../src/ytt/modules/regexp.ts';
import { generatedNote, page, table } from './markdown.mjs';

const count = (number) => number.toLocaleString('en-US');
const seconds = (ms) => `${ms / 1000} s`;

const sections = {
  Manifests: {
    'a file': size(manifests.maxFileLength),
    'a document': size(manifests.maxDocumentLength),
    'levels of maps and lists': manifests.maxDepth,
    'what aliases add to a file': `${size(manifests.aliasAllowance(0))}, or ten times its size if that is more`,
    'a stack file': size(maxStackBytes),
    'characters in a CEL check': count(checks.maxExpressionLength),
    'one run of a CEL check': seconds(checks.timeLimitMs),
  },
  Sources: {
    'a download': size(sources.downloadBytes),
    'a source, unpacked': size(sources.unpack.bytes),
    'files in a source': count(sources.unpack.entries),
    'what an archive expands to': `${sources.expansion} times its size, or ${size(sources.freeExpansionBytes)} if that is more`,
    'a chart, unpacked': size(sources.unpackChart.bytes),
    "a Helm repository's index": size(sources.chartIndexBytes),
    "an image's manifest or config, or a lock": size(sources.documentBytes),
    'tags in a repository': count(sources.tags),
    'characters in an image reference': count(maxReferenceLength),
    'levels of bundles, indexes and submodules': sources.nesting,
    redirects: sources.redirects,
    'attempts at a request': sources.attempts,
    "a server's silence": seconds(sources.silenceMs),
    'the `Retry-After` that is waited out': seconds(sources.retryAfterMs),
  },
  'ytt and Starlark': {
    'steps in a render; a step is about one name or operator': count(starlark.defaultLimits.steps),
    'processor time': `${starlark.defaultLimits.seconds} s`,
    'growth of the heap': size(starlark.defaultLimits.bytes),
    output: size(ytt.maxOutputLength),
    "nested calls; outside `strake template`, Node's stack may end them at about 1,000": count(
      starlark.defaultLimits.callDepth,
    ),
    'levels of files that load each other': ytt.maxLoadDepth,
    'levels in a YAML file': ytt.maxNesting,
    'levels of code': maxCodeNesting,
    'levels in a value that is printed, hashed or encoded': count(starlark.maxValueDepth),
    "values that one file's aliases expand to": count(ytt.maxAliasedNodes),
    'characters in a string': count(starlark.maxStringLength),
    'elements in a list, dict or set': count(starlark.maxElements),
    'bits in an int': count(maxIntegerBits),
    'characters in a regular expression': count(maxPatternLength),
    "a text's length times the size of the compiled expression": count(maxSearchWork),
  },
};

export const limitsPage = () =>
  page(
    '# Limits',
    `${generatedNote} Input that passes a limit is refused with an error that names the limit. The controller and a shared dashboard also apply [lower limits for tenants](configuration.md#tenants-limits).`,
    Object.entries(sections).map(([title, limits]) => [
      `## ${title}`,
      table(['what', 'limit'], Object.entries(limits)),
    ]),
  );
