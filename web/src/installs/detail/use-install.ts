import { createContext, use } from 'react';
import { useSearchParams } from 'react-router';
import type { InstallRef, InstallView, Overview } from '../../../../src/server/installs/wire.ts';
import { api, type Scope, scopeOf, useAction } from '../../api/index.ts';

/** The install that the page is about. Its other parts come after the overview. */
export interface Install extends Partial<Omit<InstallView, 'overview'>> {
  overview: Overview;
  cluster: string;
  /** A path of its API. */
  path(part: string, query?: Parameters<Scope['api']>[1]): string;
}

export function pathsOf(cluster: string, { kind, namespace, name }: InstallRef): Install['path'] {
  const scope = scopeOf(cluster, namespace);
  return (part, query) => scope.api(['installs', kind, name, ...(part ? [part] : [])], { namespace, ...query });
}

export const InstallContext = createContext<Install | undefined>(undefined);

export function useInstall(): Install {
  const install = use(InstallContext);
  if (!install) throw new Error('this part belongs on the page of an install');
  return install;
}

/** Asks for a change. The page learns of its effect from the stream. */
export function useChange<Body = void>(part: string, onSuccess?: () => void) {
  const { path } = useInstall();
  return useAction((body: Body) => api(path(part), { body: body ?? {} }), onSuccess);
}

/** The open tab and what it shows, which the address keeps. */
export function useTab() {
  const [params, setParams] = useSearchParams();
  const open = (tab: string, more: Record<string, string> = {}) =>
    setParams(tab === 'overview' ? {} : { tab, ...more }, { replace: true, preventScrollReset: true });
  return { tab: params.get('tab') ?? 'overview', pod: params.get('pod') ?? undefined, open };
}

/** A controller runs it, and its spec is its own. */
export const isControlled = ({ kind, keptBy }: Overview) => !['cli', 'helm', 'record'].includes(kind) && !keptBy;

/** Something else says what it is to be, and would undo a change made on its page. */
export const isChangedElsewhere = ({ keptBy, stack, isRunFromElsewhere }: Overview) =>
  Boolean(keptBy || stack || isRunFromElsewhere);

export const isEnding = ({ state }: Overview) => state === 'deleting' || state === 'stuck';
