/** On a busy machine, Go's idle threads spend a fifth of a control plane's processor time looking for work. */
export const sandboxEnv = { GOMAXPROCS: '1' };
