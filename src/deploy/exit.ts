// The engine's entry points as others get them. Every event, warning, diff and error of a run is masked here.
import { StrakeError } from '../base/index.ts';
import type { KubeClient } from '../kube/index.ts';
import { Mask } from '../mask/index.ts';
import * as deletion from './delete.ts';
import * as deployment from './deploy.ts';
import { maskChanges, withoutFormerValues } from './diff/index.ts';
import type { RunOptions } from './options.ts';
import type { Proposal } from './proposal.ts';
import * as hooks from './run-hooks.ts';

export const deployApp: typeof deployment.deployApp = (client, options) =>
  new Exit(options).run(client, options, deployment.deployApp);

export const deleteApp: typeof deletion.deleteApp = (client, options) =>
  new Exit(options).run(client, options, deletion.deleteApp);

export const runHooks: typeof hooks.runHooks = (client, options) =>
  new Exit(options).run(client, options, hooks.runHooks);

export const deployFromRecord: typeof deployment.deployFromRecord = (client, options, decide) => {
  const exit = new Exit(options);
  return exit.run(client, options, (client, options) =>
    deployment.deployFromRecord(client, options, async (record) => {
      const decided = await decide(record);
      return decided && exit.options(decided);
    }),
  );
};

export const diffApp: typeof deployment.diffApp = async (client, options) => {
  const exit = new Exit(options);
  const proposal = await exit.run(client, options, deployment.diffApp);
  return {
    ...exit.proposal(proposal),
    keys: proposal.keys,
    checkRights: () => exit.outcome(proposal.checkRights()),
    renewMemo: () => exit.outcome(proposal.renewMemo()),
    settledRevision: () => exit.outcome(proposal.settledRevision()),
  };
};

/** Leaves room for a few more words within a line of a status. */
const longestLine = 440;

class Exit {
  readonly #mask: Mask;

  constructor({ app, mask = new Mask() }: RunOptions) {
    for (const name of [app.name, app.namespace]) mask.allowName(name);
    this.#mask = mask;
  }

  run<Options extends RunOptions, Result>(
    client: KubeClient,
    options: Options,
    work: (client: KubeClient, options: Options) => Promise<Result>,
  ): Promise<Result> {
    const maskWarning = this.#mask.text;
    const writes: Partial<KubeClient> = {
      apply: (type, object, how) => client.apply(type, object, { ...how, maskWarning }),
      create: (type, object, how) => client.create(type, object, { ...how, maskWarning }),
      replace: (type, object, how) => client.replace(type, object, { ...how, maskWarning }),
      patch: (type, name, patch, how) => client.patch(type, name, patch, { ...how, maskWarning }),
    };
    return this.outcome(work({ ...client, ...writes }, this.options(options)));
  }

  options<Options extends RunOptions>(options: Options): Options {
    const { onEvent, approve } = options;
    const mask = this.#mask;
    const masked: Partial<RunOptions> = {
      mask,
      onEvent: onEvent && ((event) => onEvent(mask.fields(event))),
      approve: approve && ((proposal) => approve(this.proposal(proposal))),
    };
    return { ...options, ...masked };
  }

  proposal(proposal: Proposal): Proposal {
    const mask = this.#mask;
    const diff = async () => {
      const [diffs, isComplete] = await Promise.all([this.outcome(proposal.diff()), mask.complete()]);
      return diffs.map((one) => {
        const fields = maskChanges(one.fields, mask);
        return { ...one, fields: isComplete ? fields : withoutFormerValues(fields) };
      });
    };
    const [digest, snapshot] = [() => this.outcome(proposal.digest()), () => this.outcome(proposal.snapshot())];
    return { ...mask.fields(proposal), diff, digest, snapshot };
  }

  async outcome<Result>(work: Promise<Result>): Promise<Result> {
    try {
      return this.#mask.fields(await work);
    } catch (error) {
      const isCutOff = error instanceof StrakeError && (error.code === 'canceled' || error.code === 'unavailable');
      if (!isCutOff) await this.#mask.complete();
      throw shortened(this.#mask.error(error));
    }
  }
}

/** The end of a server's long message has the complaint; its middle is a dump of the value. */
function shortened(error: unknown): unknown {
  const isLong = (line: string) => line.length > longestLine;
  if (!(error instanceof StrakeError) || ![error.message, ...error.details].some(isLong)) return error;
  const cut = (line: string) =>
    isLong(line) ? `${line.slice(0, longestLine / 2)} … ${line.slice(-longestLine / 2)}` : line;
  const { code, at, details, waysOn } = error;
  return new StrakeError(cut(error.message), { code, at, details: details.map(cut), waysOn });
}
