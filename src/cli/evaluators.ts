import { localEvaluators } from '../deploy/index.ts';

const loadYtt = async () => (await import('../ytt/index.ts')).kappEvaluators();

/** Runs an app's checks and rules in this process. Each language is loaded only for an app that uses it. */
export const evaluators = localEvaluators({
  rebase: async (overlay, values) => (await loadYtt()).rebase(overlay, values),
  wait: async (source, resource) => (await loadYtt()).wait(source, resource),
});
