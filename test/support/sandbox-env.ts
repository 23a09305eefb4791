export const sandboxEnv = {
  // On a busy machine, Go's idle threads spend a fifth of a control plane's processor time looking for work.
  GOMAXPROCS: '1',
  // The suite is short of processors, and not of memory.
  GOGC: '400',
  GOMEMLIMIT: '2GiB',
};
