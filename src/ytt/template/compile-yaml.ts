import { failure, type Place, type Source } from '../failure.ts';
import { attachComments } from '../yaml/comments.ts';
import type { Comment } from '../yaml/cursor.ts';
import type { ParsedYaml } from '../yaml/parse.ts';
import { Collection, type Entry, type Node, withValue } from '../yaml/tree.ts';
import { hasTextTemplating, writeText } from './compile-text.ts';
import { type Container, type Template, TemplateWriter } from './operations.ts';

/** A `#@` comment. Plain `#@ code` is named for what it does: it is the entry's value if it is on the entry's line. */
export interface Directive extends Place {
  readonly name: string;
  readonly code: string;
}

export interface TemplatedYaml {
  readonly documents: readonly Entry[];
  readonly directivesOf: ReadonlyMap<Entry, readonly Directive[]>;
}

const statement = 'template/code';
const computedValue = 'template/value';
const oneEntryBlock = /^(\s*(?:if|elif|else|for|def))\/end/;

function isDirective({ text }: Comment): boolean {
  return text[0] === '@' && !/^@comment(?: |$)/.test(text);
}

/** Undefined for a file that is plain YAML. */
export function findDirectives(parsed: ParsedYaml): TemplatedYaml | undefined {
  if (!parsed.comments.some(isDirective)) return undefined;
  const { documents, commentsOf } = attachComments({ ...parsed, comments: parsed.comments.filter(isDirective) });
  const directivesOf = new Map<Entry, Directive[]>();
  for (const [entry, comments] of commentsOf) {
    const directives = comments.map(({ text, line }) => {
      const [, name, code = ''] = /^@([^ ]*) ?(.*)$/s.exec(text) ?? [];
      return { name: name || (line === entry.line ? computedValue : statement), code, source: entry.source, line };
    });
    directivesOf.set(entry, directives);
  }
  return { documents, directivesOf };
}

/** A mistyped `#@` would otherwise pass for a comment, so a template must mark its comments. */
export function refuseUnknownComments({ comments }: ParsedYaml, source: Source): void {
  const unknown = comments.find(({ text }) => text[0] !== '@' && text[0] !== '!');
  if (!unknown) return;
  const waysOn = ["write '#!' for a comment and '#@' for code", 'or pass --ignore-unknown-comments'];
  throw failure('a template cannot hold plain comments', { source, line: unknown.line }, { waysOn });
}

export function compileYaml({ documents, directivesOf }: TemplatedYaml, file: string, text: string): Template {
  const compiler = new YamlCompiler(directivesOf);
  for (const document of documents) compiler.findWork(document, false);
  compiler.entries(documents, { kind: 'documents', parent: undefined }, false);
  return compiler.writer.finish(file, text);
}

/** Only entries with something to compute become code. A run of others is one operation, however large it is. */
class YamlCompiler {
  readonly writer = new TemplateWriter();
  private readonly directivesOf: TemplatedYaml['directivesOf'];
  private readonly computed = new Set<Entry | Collection>();

  constructor(directivesOf: TemplatedYaml['directivesOf']) {
    this.directivesOf = directivesOf;
  }

  findWork(entry: Entry, inText: boolean): boolean {
    const { key, value } = entry;
    const templatesText = inText || this.asksForText(entry);
    let hasWork = this.directivesOf.has(entry) || (templatesText && (isText(key) || isText(value)));
    if (value instanceof Collection) {
      // A repeated key is an error only if the template's code produces both, so such a map is compiled and not copied.
      let childHasWork = value.state === 'draft';
      for (const child of value.entries) if (this.findWork(child, templatesText)) childHasWork = true;
      if (childHasWork) this.computed.add(value);
      hasWork ||= childHasWork;
    }
    if (hasWork) this.computed.add(entry);
    return hasWork;
  }

  entries(entries: readonly Entry[], container: Container, inText: boolean): void {
    let run: Entry[] | undefined;
    for (const entry of entries) {
      if (this.computed.has(entry)) {
        this.entry(entry, container, inText || this.asksForText(entry));
        run = undefined;
      } else if (run) run.push(entry);
      else {
        run = [entry];
        this.writer.perform({ type: 'add', container, entries: run }, entry.line || 1);
      }
    }
  }

  private asksForText(entry: Entry): boolean {
    return this.directivesOf.get(entry)?.some(({ name }) => name === 'yaml/text-templated-strings') ?? false;
  }

  private entry(entry: Entry, container: Container, inText: boolean): void {
    const { writer } = this;
    const { key, value } = entry;
    const directives = this.directivesOf.get(entry) ?? [];
    const line = entry.line || (directives.at(-1)?.line ?? 1);
    const opensBlock = this.statements(directives.filter(({ name }) => name === statement));
    this.annotations(directives.filter(({ name }) => name !== statement && name !== computedValue));
    if (inText && isText(key)) this.text(key, 'key', entry);

    if (value instanceof Collection && this.computed.has(value)) {
      const opens = { kind: value.kind, parent: container };
      writer.perform({ type: 'add', container, entries: [withValue(entry, null)], opens }, line);
      this.entries(value.entries, opens, inText);
    } else {
      writer.perform({ type: 'add', container, entries: [entry] }, line);
      if (inText && isText(value)) this.text(value, 'value', entry);
    }
    for (const directive of directives.filter(({ name }) => name === computedValue)) {
      if (value !== null) {
        const waysOn = ['remove one of the two, or put the code on a line of its own'];
        throw failure('this entry has both a YAML value and a computed one', directive, { waysOn });
      }
      writer.perform({ type: 'value' }, directive.line, `(${directive.code})`);
    }
    if (opensBlock) writer.write('end', line);
  }

  /** Tells whether the last one is like `if/end`, which the entry closes. */
  private statements(statements: readonly Directive[]): boolean {
    let opensBlock = false;
    for (const directive of statements) {
      if (opensBlock) throw failure("a statement with '/end' must be followed by YAML, not by code", directive);
      opensBlock = oneEntryBlock.test(directive.code);
      this.writer.write(directive.code.replace(oneEntryBlock, '$1'), directive.line);
    }
    return opensBlock;
  }

  private annotations(annotations: readonly Directive[]): void {
    for (const place of annotations) {
      const { name, code, line } = place;
      if (name.includes('"')) throw failure("code needs a space after '#@'", place);
      this.writer.perform({ type: 'annotate', name, place }, line, code);
    }
  }

  private text(template: string, type: 'key' | 'value', place: Place): void {
    const { writer } = this;
    writer.perform({ type: 'start-text' }, place.line);
    writeText(writer, template, place);
    writer.perform({ type }, place.line, writer.expression({ type: 'end-text' }));
  }
}

function isText(node: Node): node is string {
  return typeof node === 'string' && hasTextTemplating(node);
}
