import { StrakeError } from '../../base/index.ts';
import { type KubeClient, unlessForbidden } from '../../kube/index.ts';
import { readJournal } from './journal.ts';
import { findPeers } from './peers.ts';

/** For a plain install, which would fight a running controller over its kinds. `adopts` allows CRDs that one has left. */
export async function refuseBesidePeers(client: KubeClient, adopts: boolean, signal: AbortSignal): Promise<void> {
  const [journal, peers = []] = await Promise.all([
    readJournal(client, signal).catch(unlessForbidden),
    findPeers(client, signal).catch(unlessForbidden),
  ]);
  if (journal && journal.stage !== 'moved') {
    throw new StrakeError('a migration of this cluster has begun and not ended', {
      code: 'conflict',
      waysOn: [
        ...(journal.stage === 'moving' ? ['finish it: strake controller migrate'] : []),
        'go back: strake controller migrate --back',
      ],
    });
  }
  const inTheWay = peers.filter(
    ({ deployments, apiService }) => !adopts || apiService || deployments.some(({ replicas }) => replicas > 0),
  );
  if (inTheWay.length === 0) return;
  const names = inTheWay.map(({ name }) => name).join(' and ');
  throw new StrakeError(`the cluster has ${names}, whose kinds Strake serves too; nothing was changed`, {
    code: 'exists',
    waysOn: ['see what moving to Strake would do: strake controller migrate --dry-run'],
  });
}
