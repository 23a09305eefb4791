// Lets a test's row name the engine's options flat, and sorts them into input, policy and callbacks.

const ofInput = `manifests phases placement emptyFiles mode rollback previousName labels stack description source by
  attachment memo historyFirst revision predecessor chart values set patches kappConfig annotations`.split(/\s+/);
const ofCall = `app release signal onEvent mask approve feed journal evaluators track sources limits chartName onPlan
  to`.split(/\s+/);

export function engineOptions({ input = {}, policy = {}, ...flat }) {
  const pick = (test) => Object.fromEntries(Object.entries(flat).filter(([name]) => test(name)));
  return {
    ...pick((name) => ofCall.includes(name)),
    input: { ...input, ...pick((name) => ofInput.includes(name)) },
    policy: { ...policy, ...pick((name) => !ofCall.includes(name) && !ofInput.includes(name)) },
  };
}
