import { schemaForEditors } from '../../src/stacks/index.ts';
import { commandsPage } from './commands.mjs';
import { healthRulesPage } from './health-rules.mjs';
import { kindsPage } from './kinds.mjs';
import { limitsPage } from './limits.mjs';
import { metricsPage } from './metrics.mjs';
import { stackFilePage } from './stack-file.mjs';

/** Each generated page's path, with its text. */
export async function referencePages() {
  return {
    'docs/reference/commands.md': await commandsPage(),
    'docs/reference/health-rules.md': healthRulesPage(),
    'docs/reference/kinds.md': kindsPage(),
    'docs/reference/limits.md': limitsPage(),
    'docs/reference/metrics.md': metricsPage(),
    'docs/reference/stack-file.md': stackFilePage(),
    'docs/reference/stack.schema.json': `${schemaForEditors()}\n`,
  };
}
