// Imported when a file is encrypted. Importing all of render/index.ts that way would keep every renderer in the bundle.
export { decryptAsUser } from '../../render/index.ts';
