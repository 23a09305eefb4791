// Render time beside ytt's: whole processes, a warm process as in the controller, and growth with the documents.
// Usage: npm run bench -- template [--runs N]
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { describeMachine, median, printTable, root, strakeBin, timeProcess } from './support/measure.mjs';
import { importSource } from './support/source.mjs';

const runs = Number(parseArgs({ options: { runs: { type: 'string', default: '9' } } }).values.runs);
const { findProgram, listFiles } = await importSource('src/base/index.ts');
const { renderYtt } = await importSource('src/ytt/index.ts');
const ytt = findProgram('ytt');
if (!ytt) console.log('ytt is not on PATH, so there is nothing to compare with.');

function findPackages() {
  const corpus = join(root, '..', 'shared', 'corpus', 'packages');
  if (!existsSync(corpus)) {
    console.log(`There are no real packages in ${corpus}: measuring a small sample instead.`);
    return [{ name: 'sample', config: join(root, 'scripts', 'support', 'sample-package') }];
  }
  return readdirSync(corpus).map((name) => {
    const values = join(corpus, name, 'values.yml');
    return { name, config: join(corpus, name, 'config'), values: existsSync(values) ? values : undefined };
  });
}

function timeCall(call) {
  const started = performance.now();
  call();
  return performance.now() - started;
}

/** A request whose files the cache has not seen, if it is given a new `edition`. */
function requestFor({ config, values }, edition) {
  const read = (path) => {
    const content = readFileSync(join(config, path));
    const isYaml = /\.ya?ml$/.test(path);
    return edition && isYaml ? Buffer.concat([content, Buffer.from(`\n#! ${edition}\n`)]) : content;
  };
  return {
    files: listFiles(config).map(({ path }) => ({ path, content: read(path) })),
    dataValues: values ? [{ kind: 'file', name: 'values.yml', content: readFileSync(values) }] : [],
    ignoreUnknownComments: true,
  };
}

/** The tools take turns, so that a busy moment costs both. Medians, in milliseconds. */
async function measure(pkg) {
  const args = [
    '-f',
    pkg.config,
    '--ignore-unknown-comments',
    ...(pkg.values ? ['--data-values-file', pkg.values] : []),
  ];
  // Variables such as NODE_OPTIONS and NODE_EXTRA_CA_CERTS would add their own cost to Node's start.
  const options = { env: { PATH: process.env.PATH } };
  const request = requestFor(pkg);
  const { stream } = renderYtt(request);
  const times = { ytt: [], strake: [], unseen: [], warm: [] };
  for (let run = 1; run <= runs; run++) {
    const commands = { strake: [process.execPath, [strakeBin, 'template', ...args]], ...(ytt && { ytt: [ytt, args] }) };
    for (const [name, command] of Object.entries(commands)) {
      const { seconds, stdout } = await timeProcess(...command, options);
      if (stdout !== stream) throw new Error(`${name} prints something else for ${pkg.name}`);
      times[name].push(seconds * 1000);
    }
    const unseen = requestFor(pkg, run);
    times.unseen.push(timeCall(() => renderYtt(unseen)));
    times.warm.push(timeCall(() => renderYtt(request)));
  }
  return {
    name: pkg.name,
    stream,
    ...Object.fromEntries(Object.entries(times).map(([name, ms]) => [name, median(ms)])),
  };
}

const results = [];
for (const pkg of findPackages()) results.push(await measure(pkg));
const columns = ['ytt', 'strake', 'unseen', 'warm'];
const total = Object.fromEntries(columns.map((name) => [name, results.reduce((sum, result) => sum + result[name], 0)]));
const cell = (result, name) => {
  if (Number.isNaN(result[name])) return '';
  return `${result[name].toFixed(1)}${ytt && name !== 'ytt' ? ` (${(result.ytt / result[name]).toFixed(2)}×)` : ''}`;
};
console.log(`Milliseconds, median of ${runs}, and how many times faster than ytt. ${describeMachine()}\n`);
printTable(
  ['package', 'ytt process', 'strake process', 'warm, new files', 'warm, same files'],
  [...results, { name: 'all', ...total }].map((result) => [result.name, ...columns.map((name) => cell(result, name))]),
);
if (ytt) console.log(`As whole processes, Strake ÷ ytt is ${(total.strake / total.ytt).toFixed(2)} over all.\n`);

const overlay = `#@ load("@ytt:overlay", "overlay")
#@overlay/match by=lambda index, left, right: "metadata" in left, expects="1+"
---
metadata:
  #@overlay/match missing_ok=True
  generateName: #@ "copy-" + str(1)
`;
const largest = results.reduce((most, result) => (result.stream.length > most.stream.length ? result : most));
const growth = [1, 2, 5, 10].map((copies) => {
  const text = `---\n${largest.stream}`.repeat(copies);
  const documents = text.match(/^---$/gm).length;
  const once = (_, run) => {
    const files = [
      { path: 'all.yml', content: `${text}#! ${run}\n` },
      { path: 'overlay.yml', content: overlay },
    ];
    return timeCall(() => renderYtt({ files }));
  };
  const ms = median(Array.from({ length: runs }, once));
  return [`${copies}× ${largest.name}`, documents, ms.toFixed(1), ((ms * 1000) / documents).toFixed(0)];
});
console.log('Parsing, overlaying every document and printing, in a warm process with nothing cached:\n');
printTable(['size', 'documents', 'ms', 'µs a document'], growth);
