// The dry run of the way back. It writes nothing.

import { mapConcurrently, StrakeError } from '../../base/index.ts';
import { identityOf, nameOf } from '../../manifest/index.ts';
import { definitionNameOf } from '../install/presence.ts';
import type { Work } from '../install/work.ts';
import { internalTypes } from './catalog.ts';
import { type Assessment, findingOf } from './findings.ts';
import { objectionsTo } from './hand-back.ts';
import { allOf } from './installs.ts';
import { readJournal, readNotes } from './journal.ts';
import { checkOwnRights } from './own-rights.ts';
import { removedAmong } from './peers.ts';
import type { Migration, MoveOptions } from './plan-move.ts';
import { withStage } from './stage.ts';

export async function planReturn(work: Work, { onAssessment }: Pick<MoveOptions, 'onAssessment'>): Promise<Migration> {
  const { client, signal } = work;
  await checkOwnRights(work);
  const journal = await readJournal(client, signal);
  if (!journal)
    throw new StrakeError('there is no migration to go back on', {
      code: 'not-found',
      waysOn: ['strake controller uninstall removes the controller'],
    });
  if (journal.stage === 'returning') return { journal, resumes: true, assessments: [] };
  if (journal.holdsCatalog) await checkCatalogHasAHome(work);

  const ofPeers = await mapConcurrently(
    journal.peers,
    2,
    async ({ name: subject, deployments }): Promise<Assessment> => {
      const gone = (await removedAmong(work, deployments)).map(({ namespace, name }) => `${namespace}/${name}`);
      const message = `its Deployment ${gone.join(', ')} has been removed`;
      const waysOn = ['go back with --force, then install it again'];
      return { subject, findings: gone.length > 0 ? [{ blocks: true, topic: 'setup', message, waysOn }] : [] };
    },
  );
  const notes = await readNotes(work, journal);
  const ofInstalls = await withStage(work, journal.peers, [], (stage) =>
    mapConcurrently(allOf(stage.installs), 8, async (object) => ({
      subject: nameOf(identityOf(object)),
      findings: await objectionsTo(object, { stage, notes }).catch((error) => [findingOf(error)]),
    })),
  );
  const assessments = [...ofPeers, ...ofInstalls];
  assessments.forEach(onAssessment);
  return { journal, resumes: false, assessments };
}

/** Not even by force: the way back would end with the catalog in neither place. */
async function checkCatalogHasAHome({ client, signal }: Work): Promise<void> {
  const discovery = await client.discover({ fresh: true, signal });
  const details = internalTypes.filter((type) => !discovery.find(type)).map(definitionNameOf);
  if (details.length === 0) return;
  throw new StrakeError('kapp-controller has been removed, and with it the CRDs that hold its catalog', {
    code: 'not-found',
    details,
    waysOn: ['apply these CRDs alone from its release, go back with --force, and then install the rest of it'],
  });
}
