import { annotations } from '../../api/index.ts';
import { aboutPlaceholder } from '../../installs/index.ts';
import { type Rewording, reworded } from '../installation/index.ts';

const rewordings: Rewording[] = [
  [/--existing adopt/, `the annotation ${annotations.existing}: adopt`],
  [/--adopt-from \S+/, 'the raw option --dangerous-override-ownership-of-existing-resources=true'],
  [/add --map-ns (\S+)/, 'add $1 to mapNs'],
  [/--(wait-timeout|dangerous-allow-empty-list-of-resources)/, 'the raw option $&'],
  [/^sign in again.*/, 'check the service account, or the user in the kubeconfig'],
];

const ownSecret = "in the install's annotation ext.packaging.carvel.dev/fetch-<i>-secret-name";

export function inAppTerms(wayOn: string): string {
  return reworded(aboutPlaceholder(wayOn, ownSecret), rewordings);
}
