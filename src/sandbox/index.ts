// A throw-away control plane on loopback with a simulated node, for trying and for tests.
export { createAuthority } from './certificates.ts';
export { findOrInstall } from './conda.ts';
export { findControlPlane, isVersion } from './programs.ts';
export { findSandbox, listSandboxes, type SandboxRecord, stopSandbox, superviseSandbox } from './registry.ts';
export { type Sandbox, startSandbox } from './sandbox.ts';
