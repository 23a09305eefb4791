import { schemaForEditors } from '../../src/stacks/index.ts';
import { commandsPage } from './commands.mjs';
import { kindsPage } from './kinds.mjs';

/** Each generated page's path, with its text. */
export async function referencePages() {
  return {
    'docs/reference/commands.md': await commandsPage(),
    'docs/reference/kinds.md': kindsPage(),
    'docs/reference/stack.schema.json': `${schemaForEditors()}\n`,
  };
}
