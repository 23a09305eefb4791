import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { dirname, join, resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { globalNamespace } from '../../src/api/index.ts';
import { startSandbox } from '../../src/sandbox/index.ts';
import { installController, servedPrefix, spawnController } from './controller-process.ts';
import { sandboxEnv } from './sandbox-env.ts';

/** One sandbox, one controller and one build of the pages for the whole run, each made when the first test asks for it. */
export default async function setup({ provide }) {
  let starting: ReturnType<typeof startSandbox> | undefined;
  async function kubeconfig() {
    if (process.env.STRAKE_TEST_KUBECONFIG) return resolve(process.env.STRAKE_TEST_KUBECONFIG);
    starting ??= startSandbox({
      folder: resolve('.build', `sandbox-${process.pid}`),
      programEnv: sandboxEnv,
      onProgress: (message) => console.error(`sandbox: ${message}`),
    });
    const sandbox = await starting;
    sandbox.broken.throwIfAborted();
    return sandbox.kubeconfig;
  }

  let installing: Promise<{ kubeconfig: string }> | undefined;
  function install({ bin }) {
    const identity = join(dirname(bin), 'controller-kubeconfig');
    installing ??= kubeconfig().then((admin) =>
      installController(admin, identity).then(() => ({ kubeconfig: identity })),
    );
    return installing;
  }

  let running: ReturnType<typeof spawnController> | undefined;
  async function controller({ bin, env }) {
    const args = ['--only-namespaces', `${servedPrefix}-*,${globalNamespace}`];
    const logFile = join(dirname(bin), 'controller.log');
    running ??= install({ bin }).then((identity) => spawnController({ bin, env, args, logFile, ...identity }));
    return { url: (await running).url, logFile };
  }

  // Vite refuses to build a project twice at once.
  let building: Promise<unknown> | undefined;
  function pages({ bin }) {
    const args = ['node_modules/vite/bin/vite.js', 'build', 'web', '--outDir', join(dirname(bin), 'web')];
    building ??= promisify(execFile)(process.execPath, args, { env: { ...process.env, NODE_ENV: 'production' } });
    return building;
  }

  const services = { '/install': install, '/controller': controller, '/pages': pages };
  const desk = createServer((request, response) => {
    const service = services[request.url];
    (service ? json(request).then(service).then(JSON.stringify) : kubeconfig()).then(
      (answer) => response.end(answer),
      (error) => response.writeHead(500).end([error.message, ...(error.details ?? [])].join('\n')),
    );
  });
  // After a stall, the timer of an idle connection would fire before the request that has since come on it is read.
  desk.keepAliveTimeout = 0;
  await once(desk.listen(0, '127.0.0.1'), 'listening');
  provide('sandboxDesk', `http://127.0.0.1:${desk.address().port}`);

  return async () => {
    desk.close().closeAllConnections();
    await running?.then(({ stop }) => stop()).catch(() => {});
    const sandbox = await starting?.catch(() => undefined);
    await sandbox?.stop();
  };
}
