// kapp-controller pulls from ECR, GAR and ACR with its pod's cloud identity, for every namespace and without a Secret.
import type { ReconcileRun } from '../../controller/index.ts';
import { ambientLogin, cloudOf } from '../../sources/index.ts';
import { controllerApp } from '../install/presence.ts';
import type { Finding } from './findings.ts';

/** Notes what one install's dry run pulls from such registries with no login of its own. */
export class CloudPulls {
  /** By registry, the way on that is still needed; none once the install's namespace has been granted the identity. */
  readonly #registries = new Map<string, string | undefined>();

  /** The dry run is not in the controller's pod, so where the identity is granted, the user's login stands in for it. */
  readonly standIn: NonNullable<ReconcileRun['standInForCloud']> = (identity) => ({
    ...identity,
    login: async (image, context) => {
      this.#registries.set(image.registry, identity.isGranted ? undefined : identity.wayOn);
      return identity.isGranted ? ambientLogin(image, context) : undefined;
    },
  });

  /** `failure`, in other words if such a pull is its cause. */
  explain(failure: Finding): Finding {
    const cause = [...this.#registries].find(([registry]) => failure.message.includes(registry));
    if (!cause) return failure;
    const [registry, grant] = cause;
    return {
      blocks: true,
      topic: 'setup',
      message: `it was not tried: it needs the controller's cloud identity to pull from ${describe(registry)}`,
      details: [failure.message],
      waysOn: [
        ...(grant ? [grant] : []),
        giveIdentity,
        `to have it tried with your own login, run: docker login ${registry}`,
      ],
    };
  }

  /** For an install that could be tried. */
  get notes(): Finding[] {
    return [...this.#registries]
      .filter(([, grant]) => !grant)
      .map(([registry]) => ({
        blocks: false,
        topic: 'setup',
        message: `it will pull from ${describe(registry)} with the controller's cloud identity`,
        waysOn: [giveIdentity],
      }));
  }
}

const giveIdentity = `give the service account ${controllerApp.namespace}/${controllerApp.name} the old controller's cloud identity, with --identity-annotation and --identity-label`;

function describe(registry: string): string {
  return `${cloudOf(registry)?.name} (${registry})`;
}
