import { isAlias, isMap, isScalar, type ParsedNode, parseDocument } from 'yaml';
import { StrakeError } from '../../base/index.ts';

export interface Range {
  start: number;
  end: number;
}

/** A value that is no map or list. The range takes in its quotes. */
export interface Leaf extends Range {
  /** The keys above it. sops gives no place to a list's items. */
  keys: string[];
  text: string;
  plain: boolean;
}

/** Where things stand in one document of a sops file, so that it can be decrypted in place. */
export interface Layout {
  /** In the order of the file, which is the MAC's. */
  leaves: Leaf[];
  /** The key `sops` and its value, where the document is in block style. */
  metadata?: Range;
}

/** `text` must be one document, already known to be valid. */
export function layoutOf(text: string, file: string): Layout {
  const { contents, errors } = parseDocument(text, { schema: 'failsafe', uniqueKeys: false, prettyErrors: false });
  // This parser is stricter than ours, and sops writes nothing that it refuses.
  if (errors.length > 0) throw changed('has a misplaced line', file);
  const layout: Layout = { leaves: [] };

  const visit = (node: ParsedNode | null, keys: string[]): void => {
    if (isAlias(node)) throw changed('has an alias', file);
    if (isScalar(node)) {
      const [start, end] = node.range;
      const plain = node.type === 'PLAIN';
      if (keys[0] !== 'sops' && end > start) layout.leaves.push({ start, end, keys, text: node.source, plain });
    } else if (isMap<ParsedNode, ParsedNode | null>(node)) {
      for (const { key, value } of node.items) {
        if (!isScalar(key)) throw changed('has an alias or a collection for a key', file);
        if (keys.length === 0 && key.source === 'sops') layout.metadata = blockAt(text, key.range[0]);
        visit(value, [...keys, key.source]);
      }
    } else for (const item of node?.items ?? []) visit(item, keys);
  };
  visit(contents, []);
  return layout;
}

/** The line of a key at the margin, and the indented lines under it. */
function blockAt(text: string, offset: number): Range {
  const start = text.lastIndexOf('\n', offset) + 1;
  const length = text.slice(start).search(/\n(?=\S)/);
  return { start, end: length < 0 ? text.length : start + length + 1 };
}

function changed(sign: string, file: string): StrakeError {
  return new StrakeError(`the file ${sign}, so it was changed after sops wrote it`, {
    code: 'unverified',
    at: { file },
  });
}
