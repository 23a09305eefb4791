// Strake beside its peers and a bare HTTP/2 loop: whole processes on one sandbox, medians.
//   --only startup,peers,…       of startup, peers, memory and scale (default: all but scale)
//   --tools strake,floor,…       of strake, floor, kubectl, helm and kapp (default: all; for scale, strake and floor)
//   --size 1000 --rounds 3       scale compares that size with ten times as many, in one round
import assert from 'node:assert';
import { writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { startCluster } from './support/cluster.mjs';
import { deployers, peer, writeInput } from './support/deployers.mjs';
import { describeMachine, median, printTable, strakeBin, timeProcess } from './support/measure.mjs';
import { asYaml, largeObjects, workload } from './support/workload.mjs';

const { values: flags } = parseArgs({
  options: {
    only: { type: 'string', default: 'startup,peers,memory' },
    tools: { type: 'string' },
    size: { type: 'string', default: '1000' },
    rounds: { type: 'string', default: '3' },
  },
});

const steps = [
  { title: 'first deploy', action: 'deploy', edition: 'first' },
  { title: 'nothing changed', action: 'deploy', edition: 'first' },
  { title: 'one object changed', action: 'deploy', edition: 'second' },
  { title: 'delete', action: 'delete', edition: 'second' },
];
/** What the workload and the tools' records are made of. The controllers write other kinds. */
const writtenByTools = /^(configmaps|secrets|serviceaccounts|roles|rolebindings|services|deployments)$/;

async function findTools(usual) {
  const tools = new Map();
  for (const name of flags.tools?.split(',') ?? usual) {
    assert(name in deployers, `there is no tool named ${name}`);
    try {
      tools.set(name, await deployers[name]());
    } catch (error) {
      console.log(`Leaving out ${name}: ${error.message}\n`);
    }
  }
  return tools;
}

/** A tool that did less than it was asked must not look fast. */
async function verify({ client, builtin }, namespace, resources, { action, edition }) {
  const selection = { namespace, labels: { 'app.kubernetes.io/name': true }, metadataOnly: true };
  for (const type of Object.values(builtin)) {
    const wanted = resources.filter(({ kind }) => kind === type.kind).length;
    if (wanted > 0)
      assert.equal((await client.list(type, selection)).length, action === 'delete' ? 0 : wanted, type.plural);
  }
  const changing = await client.get(builtin.configMap, { namespace, name: resources[0].metadata.name });
  assert.equal(changing?.data.edition, action === 'delete' ? undefined : edition);
}

/** Gives a function from a tool, a step and a figure's name to that figure's median. */
async function measure(tools, size, rounds) {
  const resources = workload(size);
  const inputs = { first: writeInput(resources), second: writeInput(workload(size, 'second')) };
  const runs = [];
  const cluster = await startCluster();
  async function cycle(name, namespace, inputs, onRun) {
    await cluster.createNamespace(namespace);
    for (const step of steps) {
      const [command, ...args] = tools.get(name)[step.action](inputs[step.edition], namespace);
      await onRun(step, () => timeProcess(command, args, { env: cluster.env }));
    }
  }
  try {
    // Fills each tool's discovery cache and warms up the server, so that going first costs nothing.
    const small = writeInput(workload(50));
    for (const name of tools.keys())
      await cycle(name, `warm-${name}`, { first: small, second: small }, (_, run) => run());

    for (let round = 1; round <= rounds; round++) {
      const names = [...tools.keys()];
      for (const name of round % 2 ? names : names.toReversed()) {
        const namespace = `${name}-${round}`;
        await cycle(name, namespace, inputs, async (step, run) => {
          await cluster.settle();
          const writesBefore = await cluster.countWrites(writtenByTools);
          const figures = await run();
          runs.push({ name, step, ...figures, writes: (await cluster.countWrites(writtenByTools)) - writesBefore });
          await verify(cluster, namespace, resources, step);
          console.error(`${size} resources, round ${round}: ${name}, ${step.title}: ${figures.seconds.toFixed(2)} s`);
        });
      }
    }
  } finally {
    await cluster.stop();
  }
  return (name, step, figure) =>
    median(runs.filter((run) => run.name === name && run.step === step).map((run) => run[figure]));
}

/** A table with a column for each step. `rows` pairs a title with a function of the step. */
function printSteps(title, rows, digits) {
  const format = (value) => (Number.isNaN(value) ? '' : value.toFixed(digits));
  printTable(
    [title, ...steps.map((step) => step.title)],
    rows.map(([name, figureOf]) => [name, ...steps.map((step) => format(figureOf(step)))]),
  );
}

const largeCases = [
  { title: 'ConfigMaps of one long line', kind: 'ConfigMap' },
  { title: 'ConfigMaps of lines of 80', kind: 'ConfigMap', lineLength: 80 },
  { title: 'ConfigMaps of lines of 10', kind: 'ConfigMap', lineLength: 10 },
  { title: 'Secrets of lines of 80', kind: 'Secret', lineLength: 80 },
  { title: 'a chart of ConfigMaps', kind: 'ConfigMap', lineLength: 80, isChart: true },
];

/** The flags that name a case's input. Helm takes no file of over 5 MB, so each object gets its own. */
function writeLargeInput(shape, edition) {
  const { chart } = writeInput([]);
  const templates = join(chart, 'templates');
  for (const object of largeObjects(shape, edition))
    writeFileSync(join(templates, `${object.metadata.name}.yaml`), asYaml([object]));
  return shape.isChart ? ['--chart', chart] : ['-f', templates];
}

const parts = {
  async startup() {
    const commands = { 'node -e 0': ['-e', '0'], 'strake --help': [strakeBin, '--help'] };
    const times = Object.values(commands).map(() => []);
    for (let round = 0; round < 21; round++) {
      for (const [index, args] of Object.values(commands).entries()) {
        // A variable such as NODE_EXTRA_CA_CERTS slows both alike, which would flatter the ratio.
        times[index].push((await timeProcess(process.execPath, args, { env: {} })).seconds * 1000);
      }
    }
    const medians = times.map(median);
    const rows = Object.keys(commands).map((name, i) => [
      name,
      medians[i].toFixed(1),
      (medians[i] / medians[0]).toFixed(2),
    ]);
    printTable(['start-up', 'ms', 'ratio'], rows);
  },

  async peers() {
    const tools = await findTools(Object.keys(deployers));
    const of = await measure(tools, Number(flags.size), Number(flags.rounds));
    const names = [...tools.keys()];
    const rowsOf = (figure) => names.map((name) => [name, (step) => of(name, step, figure)]);
    console.log(`${flags.size} resources, median of ${flags.rounds}.\n`);
    printSteps('seconds', rowsOf('seconds'), 2);
    printSteps("the tool's CPU seconds", rowsOf('cpuSeconds'), 2);
    printSteps('writes', rowsOf('writes'), 0);

    const seconds = (name, step) => of(name, step, 'seconds');
    const peers = names.filter((name) => name !== 'strake' && name !== 'floor');
    const best = (step) => (peers.length > 0 ? Math.min(...peers.map((name) => seconds(name, step))) : Number.NaN);
    const ratios = [
      ['Strake ÷ floor', (step) => seconds('strake', step) / seconds('floor', step)],
      ['best peer ÷ Strake', (step) => best(step) / seconds('strake', step)],
    ];
    if (tools.has('strake')) printSteps('ratios of time', ratios, 2);
  },

  async memory() {
    const helm = await peer('helm', 'kubernetes-helm');
    const cluster = await startCluster();
    const env = { ...cluster.env, PATH: `${dirname(helm)}${delimiter}${process.env.PATH}` };
    const rows = [];
    try {
      for (const [index, shape] of largeCases.entries()) {
        const namespace = `large-${index}`;
        await cluster.createNamespace(namespace);
        const [first, second] = ['first', 'second'].map((edition) => writeLargeInput(shape, edition));
        const run = async (command, input) => {
          const args = [strakeBin, ...command, '-a', 'app', '-n', namespace, ...input];
          const expectedStatus = command[0] === 'diff' ? 3 : 0;
          const { peakMegabytes, stdout } = await timeProcess(process.execPath, args, { env, expectedStatus });
          assert.match(stdout, /: 30 to (create|update)$/m);
          return peakMegabytes.toFixed(0);
        };
        const [diff, deploy] = [['diff'], ['deploy', '-y']];
        const peaks = [
          await run(diff, first),
          await run(deploy, first),
          await run(diff, second),
          await run(deploy, second),
        ];
        rows.push([shape.title, ...peaks]);
      }
    } finally {
      await cluster.stop();
    }
    printTable(['peak MB, 30 objects of 1 MB', 'first diff', 'first deploy', 'diff of all', 'upgrade of all'], rows);
  },

  async scale() {
    const tools = await findTools(['strake', 'floor']);
    const [small, large] = [Number(flags.size), Number(flags.size) * 10];
    const ofSmall = await measure(tools, small, Number(flags.rounds));
    const ofLarge = await measure(tools, large, 1);
    for (const name of tools.keys()) {
      const growth = (step) => ofLarge(name, step, 'seconds') / 10 / ofSmall(name, step, 'seconds');
      const rows = [
        [`seconds for ${small}`, (step) => ofSmall(name, step, 'seconds')],
        [`seconds for ${large}`, (step) => ofLarge(name, step, 'seconds')],
        ['ratio of time per resource', growth],
        [`peak MB for ${large}`, (step) => ofLarge(name, step, 'peakMegabytes')],
      ];
      printSteps(name, rows, 2);
    }
  },
};

console.log(`${describeMachine()}\n`);
for (const part of flags.only.split(',')) {
  assert(part in parts, `there is no part named ${part}`);
  await parts[part]();
}
