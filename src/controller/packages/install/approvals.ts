import type { App, Package, PackageInstall, PendingUpgrade } from '../../../api/index.ts';
import { timestamp } from '../../../base/index.ts';
import type { Apps } from '../../apps/index.ts';
import type { Run } from '../../runtime/index.ts';
import type { PullSecrets } from '../pull-secrets.ts';
import { packageIdOf } from './decide.ts';
import { draftFrom } from './draft.ts';
import { previewOf } from './preview.ts';

/** The reason for a run that only the App's status calls for. */
export const appChanged = 'its App changed';

/** Keeps what waits for approval up to date. */
export class Approvals {
  readonly #apps: Apps;
  readonly #pullSecrets: PullSecrets;
  /** What each install's preview was made against, by UID. */
  readonly #bases = new Map<string, string>();

  constructor(apps: Apps, pullSecrets: PullSecrets) {
    this.#apps = apps;
    this.#pullSecrets = pullSecrets;
  }

  /** What the status says already, if that is about this Package. */
  shown({ status }: PackageInstall, pending: Package): PendingUpgrade | undefined {
    return status?.pendingUpgrade?.id === packageIdOf(pending) ? status.pendingUpgrade : undefined;
  }

  async refreshed(install: PackageInstall, app: App | undefined, pending: Package, run: Run): Promise<PendingUpgrade> {
    const shown = this.shown(install, pending);
    const basis = `${app?.metadata.uid} ${app?.status?.revision}`;
    const onlyStatus = run.reasons.size === 1 && run.reasons.has(appChanged);
    if (shown && onlyStatus && this.#bases.get(install.metadata.uid) === basis) return shown;
    const rehearse = async () => {
      const draft = draftFrom(install, pending);
      draft.metadata.uid = app?.metadata.uid;
      draft.spec.fetch &&= await this.#pullSecrets.provide(install, draft.spec.fetch, run);
      return this.#apps.rehearse(draft, run);
    };
    const preview = await previewOf(rehearse, run);
    this.#bases.set(install.metadata.uid, basis);
    return { version: pending.spec.version, id: packageIdOf(pending), since: shown?.since ?? timestamp(), ...preview };
  }

  forget({ metadata }: PackageInstall): void {
    this.#bases.delete(metadata.uid);
  }
}
