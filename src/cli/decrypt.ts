// Loaded when a file is encrypted. Naming the one function keeps the rest of the renderers out of the template script.
export { decryptAsUser } from '../render/index.ts';
