// The dry run of a move. It writes nothing.

import { belongsToInstall } from '../../api/index.ts';
import { mapConcurrently, StrakeError } from '../../base/index.ts';
import { identityOf, type LiveObject, nameOf } from '../../manifest/index.ts';
import { apiResources } from '../install/resources.ts';
import type { Work } from '../install/work.ts';
import { assessApp, assessInstall, assessRelease, assessRepository, type Outcome } from './assess.ts';
import { assessPeer } from './assess-peer.ts';
import { readPeerCatalog } from './catalog.ts';
import type { Assessment } from './findings.ts';
import { isOnHold } from './installs.ts';
import { type Journal, readJournal } from './journal.ts';
import { checkOwnRights } from './own-rights.ts';
import { findPeers } from './peers.ts';
import { lostFields } from './schemas.ts';
import { type Stage, withStage } from './stage.ts';

export interface Migration {
  journal: Journal;
  /** An earlier run has begun this, after a dry run of its own. */
  resumes: boolean;
  assessments: Assessment[];
}

export interface MoveOptions {
  /** The controller is to run under its service account, not with the user's rights. */
  inCluster: boolean;
  /** Told of each as it is made. */
  onAssessment(assessment: Assessment): void;
}

export async function planMove(work: Work, { inCluster, onAssessment }: MoveOptions): Promise<Migration> {
  await checkOwnRights(work);
  const { journal, resumes } = await standingOf(work);
  const assessments: Assessment[] = [];
  if (resumes) return { journal, resumes, assessments };
  const note = (assessment: Assessment) => {
    assessments.push(assessment);
    onAssessment(assessment);
  };
  const { peers } = journal;
  const catalog = await readPeerCatalog(work);
  await withStage(work, peers, catalog, async (stage) => {
    for (const peer of peers) note(await assessPeer(work, stage, peer, catalog));
    await mapConcurrently(previewsOf(stage, inCluster), 4, async (rehearse) => note(await rehearse()));
  });
  return { journal, resumes, assessments };
}

/** What was noted before the first write counts: the cluster no longer shows it. */
async function standingOf({ client, signal }: Work): Promise<Omit<Migration, 'assessments'>> {
  const [journal, found] = await Promise.all([readJournal(client, signal), findPeers(client, signal)]);
  if (journal?.stage === 'returning') {
    throw new StrakeError('this cluster is on its way back', {
      code: 'conflict',
      waysOn: ['finish that first: strake controller migrate --back'],
    });
  }
  const known = journal?.peers ?? [];
  const further = found.filter(({ name }) => !known.some((peer) => peer.name === name));
  if (journal || further.length > 0)
    return { journal: { ...journal, stage: 'moving', peers: [...known, ...further] }, resumes: further.length === 0 };
  throw new StrakeError('the cluster has neither kapp-controller nor provider-helm', {
    code: 'not-found',
    waysOn: ['strake controller install'],
  });
}

function previewsOf(stage: Stage, inCluster: boolean): (() => Promise<Assessment>)[] {
  const { apps, packageInstalls, repositories, releases } = stage.installs;
  const definitions = apiResources();
  const placeOf = ({ metadata }: Pick<LiveObject, 'metadata'>) => `${metadata.namespace}/${metadata.name}`;
  const installed = new Set(packageInstalls.map(placeOf));
  const ofInstalls = new Map(
    apps.filter((app) => belongsToInstall(app) && installed.has(placeOf(app))).map((app) => [placeOf(app), app]),
  );

  const preview = (object: LiveObject, assess: () => Promise<Outcome>) => async (): Promise<Assessment> => {
    const subject = nameOf(identityOf(object));
    if (object.metadata.deletionTimestamp)
      return {
        subject,
        findings: [{ blocks: false, topic: 'setup', message: 'it is being deleted, which Strake will finish' }],
      };
    const { findings, ...outcome } = await assess();
    const unlessPaused = findings.map((finding) =>
      isOnHold(object)
        ? { ...finding, blocks: false, message: `once it is no longer paused, ${finding.message}` }
        : finding,
    );
    return { subject, ...outcome, findings: [...lostFields(definitions, object, "Strake's"), ...unlessPaused] };
  };
  return [
    ...repositories.map((repository) => preview(repository, () => assessRepository(stage, repository))),
    ...packageInstalls.map((install) =>
      preview(install, () => assessInstall(stage, install, ofInstalls.get(placeOf(install)))),
    ),
    ...apps.filter((app) => !ofInstalls.has(placeOf(app))).map((app) => preview(app, () => assessApp(stage, app))),
    ...releases.map((release) => preview(release, () => assessRelease(stage, release, inCluster))),
  ];
}
