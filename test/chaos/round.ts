import { expect } from 'vitest';
import { sleep } from '../../src/base/index.ts';
import { object } from '../deploy/support.ts';
import type { Cluster } from '../support/cluster.ts';
import { type Dice, diceFrom } from '../support/dice.ts';
import {
  expectCleanOutput,
  expectNothingLeft,
  expectObjects,
  expectRecord,
  mayBeLost,
  withSparedClaim,
} from './checks.ts';
import { appName, driverOf, drivers } from './drivers.ts';
import { faultFor } from './faults.ts';
import { Journal } from './journal.ts';
import { chooseSlots, isNamespace, liveObjects, partsOf, slotAt } from './slots.ts';
import { chooseStory } from './story.ts';
import { Strangers } from './strangers.ts';
import { namespaceOf, restart, type World } from './world.ts';

/** One app's life, in a namespace of its own. */
export class Round {
  readonly journal = new Journal();
  readonly namespace: string;
  readonly #world: World;
  readonly #cluster: Cluster;
  readonly #driver;
  readonly #slots: string[];
  readonly #story;
  readonly #strangers: Strangers;
  /** For the choices whose order depends on timing. */
  readonly #dice: Dice;
  /** What is in store for the step under way; undefined while it is left to settle. */
  #trouble;
  /** The steps since the app last settled, any of which a write may belong to. */
  #inForce = [];
  readonly #lost: string[] = [];
  /** Strangers come and go one at a time, and not while they are checked. */
  #planting: Promise<unknown> = Promise.resolve();

  constructor(world: World, seed: string, number: number) {
    const dice = diceFrom(seed, number);
    this.namespace = namespaceOf(number);
    this.#world = world;
    this.#cluster = world.clusterFor(this.namespace);
    this.#driver = drivers[driverOf(number)];
    this.#slots = chooseSlots(dice, this.namespace);
    this.#story = chooseStory(dice, this.#slots);
    this.#strangers = new Strangers(this.#cluster, this.journal.note);
    this.#dice = diceFrom(seed, number, 'faults');
    if (number % 20 === 2) world.due.add(number % 60 === 42 ? 'SIGTERM' : 'SIGKILL');
    if (number % 50 === 8) world.due.add(restart);
  }

  async play(): Promise<void> {
    const [world, cluster] = [this.#world, this.#cluster];
    world.handlers.set(this.namespace, this.#intercept);
    try {
      await world.whileUp(async () => {
        await cluster.create(object('v1', 'Namespace', this.namespace));
        if (!this.#driver.command) await cluster.create(object('v1', 'ServiceAccount', 'deployer'));
      });
      for (const step of this.#story) {
        if (step.to) step.revision = step.to.settledAs;
        const { verb, trouble } = step;
        this.journal.note(`STEP ${JSON.stringify({ ...step, to: undefined })}`);
        world.count(`steps: ${verb}`);
        if (step === this.#story.at(-1) && trouble.decoy) await this.#withStrangers(() => this.#plantLodger());
        if (trouble.decoy) await this.#withStrangers(() => this.#plantDecoy(step));
        this.#inForce.push(step);
        await (this.#driver.command ? world.inCommandSlot(() => this.#command(step)) : this.#declare(step));
        expect(this.#lost, 'these were deleted without consent').toEqual([]);
        if (step.settles) this.#inForce = [];
      }
    } finally {
      this.#trouble = undefined;
      world.handlers.delete(this.namespace);
      await this.#planting.catch(() => {});
      await cluster.close();
    }
  }

  async #command(step): Promise<void> {
    const { patience, events } = this.#world;
    const start = () =>
      this.#world.startCommand(this.#cluster, this.#driver.command(step, this.#world, this.namespace));
    const finish = async ({ done, output }) => {
      const { code, signal } = await patience.for("a command's end", done).finally(() => this.journal.output(output));
      this.journal.note(`the command ended with ${signal ?? code}`);
      expectCleanOutput(output.stdout + output.stderr);
      return code;
    };
    const runs = step.trouble.twice ? [start(), start()] : [start()];
    const interrupt = () => {
      if (runs[0].child.kill(step.trouble.signal)) this.#world.count(`commands ended by ${step.trouble.signal}`);
    };
    const trouble = { ...step.trouble, interrupt, writes: 0 };
    this.#trouble = trouble;
    const codes = await Promise.all(runs.map(finish));
    this.#trouble = undefined;
    if (!step.settles) return;

    await this.#clearTheWay(step);
    // A command that says it has succeeded is taken at its word. Otherwise, one more must do.
    if (codes.join() !== '0' || trouble.meddled) {
      for (let shaken = true; shaken; ) {
        await this.#world.whileUp(async () => {});
        const before = events.length;
        if ((await finish(start())) === 0) break;
        shaken = events.slice(before).some(({ text }) => text.startsWith(restart));
        if (!shaken) expect.fail('a command failed without any fault');
      }
    }
    await this.#check(step);
  }

  async #declare(step): Promise<void> {
    const [world, cluster, { kinds, hasSucceeded }] = [this.#world, this.#cluster, this.#driver];
    const expectOutcome = async () => {
      for (const kind of step.verb === 'delete' ? kinds : kinds.slice(0, 1)) {
        const live = await world.whileUp(() => cluster.get(kind, appName));
        const isDone = step.verb === 'delete' ? !live : hasSucceeded(live);
        if (!isDone) throw new Error(`the ${kind.kind} has the status ${JSON.stringify(live.status)}`);
      }
    };
    const interrupted = new Promise((interrupt) => {
      this.#trouble = { ...step.trouble, interrupt, writes: 0 };
    });
    await world.whileUp(async () => {
      if (step.verb === 'delete') return cluster.delete(kinds[0], appName);
      for (const declared of this.#driver.objects(step, world)) await cluster.apply(declared);
    });
    // The next step, or the calm, comes in the middle of this one.
    await Promise.race([interrupted, sleep(4000)]);
    if (!step.settles) return;

    this.#trouble = undefined;
    await this.#clearTheWay(step);
    await world.patience.until(step.verb === 'delete' ? "the deletion's end" : 'convergence', async () => {
      await expectOutcome();
      // The controller may yet have to notice what the strangers did.
      if (step.verb !== 'delete') await this.#check(step);
    });
    if (step.verb === 'delete') await this.#check(step);
  }

  readonly #intercept = async (request): Promise<void> => {
    const trouble = this.#trouble;
    const line = request.isWrite ? this.journal.request(request) : undefined;
    const deleted = request.isWrite && request.method === 'DELETE' && slotAt(request.path, this.#slots);
    if (deleted && !mayBeLost(deleted, this.#inForce)) this.#lost.push(deleted);
    if (!trouble) return;
    if (request.isWrite && !request.path.endsWith('/events')) {
      trouble.writes++;
      if (trouble.writes === trouble.interruptAt) trouble.interrupt();
      const slot = slotAt(request.path, this.#slots);
      if (slot) this.#world.shake(request.replica);
      if (slot && this.#dice.chance(trouble.supplanting)) {
        trouble.meddled = true;
        await this.#withStrangers(async () => this.#strangers.supplant(slot, await this.#model()));
        this.#world.count("strangers under the app's names");
        if (request.isOver) return request.reset();
      }
    }
    if (!this.#dice.chance(trouble.faults)) return;
    const { name, strike } = faultFor(request, this.#dice);
    this.#world.count(`faults: ${name}`);
    (line ?? this.journal.request(request)).fault = name;
    await strike();
  };

  #withStrangers<Result>(work: () => Promise<Result>): Promise<Result> {
    const turn = this.#planting.then(() => this.#world.whileUp(work));
    this.#planting = turn.catch(() => {});
    return turn;
  }

  /** One of the app's objects, or with `ofRecord` a part of its record. */
  async #model(ofRecord = false) {
    const labels = { [ofRecord ? 'strake.dev/record' : 'strake.dev/app']: true };
    return this.#dice.pick(await this.#cluster.list(this.#dice.pick(['ConfigMap', 'Secret']), { labels }));
  }

  async #plantDecoy({ number, trouble }): Promise<void> {
    const model = await this.#model(trouble.decoy === 'record');
    await this.#strangers.plant(`${model?.kind ?? 'Secret'} decoy-${number}`, model);
    this.#world.count("strangers with the app's labels");
  }

  /** Only before the last deletion: a stranger that comes between its look and its request is known to be lost. */
  async #plantLodger(): Promise<void> {
    const slot = this.#slots.find(isNamespace);
    const live = slot && (await this.#cluster.get(...partsOf(slot)));
    if (!live) return;
    await this.#strangers.lodgeIn(live);
    this.#world.count("strangers in the app's Namespace");
  }

  #clearTheWay({ wish }): Promise<void> {
    return this.#withStrangers(async () => {
      for (const slot of Object.keys(wish)) await this.#strangers.evict(slot);
      this.journal.note('calm');
    });
  }

  #check(step): Promise<void> {
    return this.#withStrangers(async () => {
      const own = await this.#strangers.without(await liveObjects(this.#cluster, this.#slots));
      await this.#driver.check?.(step, this.#cluster);
      if (step.verb === 'delete') return expectNothingLeft(own);
      const wish = withSparedClaim(step, own);
      expectObjects(own, wish);
      const { record: kind, isHelm } = this.#driver;
      const app = { kind, namespace: this.namespace, name: appName };
      step.settledAs = await expectRecord(this.#cluster.client, app, own, wish, isHelm);
    });
  }
}
