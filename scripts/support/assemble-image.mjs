// Makes the Dockerfile's file system without a container engine, by carrying out its instructions in chroots.
// Debian from debootstrap, with Node from conda-forge, stands in for its base images. It needs root.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { root } from './project.mjs';

const hostAuthorities = '/etc/ssl/certs/ca-certificates.crt';
/** Where each stage's commands find them, so that a download works wherever it does on the host. */
const authorities = '/etc/ssl/cert.pem';

const run = (program, ...args) => execFileSync(program, args, { stdio: 'inherit' });
const remove = (path) => rmSync(path, { recursive: true, force: true });

function runIn({ folder, workdir = '/', args = {} }, script) {
  const env = {
    PATH: '/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin',
    HOME: '/root',
    NODE_EXTRA_CA_CERTS: authorities,
    ...args,
  };
  run('cp', '/etc/hosts', '/etc/resolv.conf', join(folder, 'etc'));
  run('install', '-D', '--mode=644', hostAuthorities, join(folder, authorities));
  const enter = 'mount -t proc proc "$0/proc" && exec chroot "$0" sh -c "cd $1 && $2"';
  execFileSync('unshare', ['--mount', 'sh', '-c', enter, folder, workdir, script], { env, stdio: 'inherit' });
  remove(join(folder, authorities));
}

/** Each gets a copy of Debian with micromamba in it. */
const standIns = {
  'mambaorg/micromamba': () => {},
  node(stage, tag) {
    const create = `micromamba create -yq -p /opt/node --override-channels -c conda-forge nodejs=${Number.parseInt(tag, 10)}`;
    runIn(
      stage,
      `${create} && ln -s /opt/node/bin/node /opt/node/bin/npm /usr/local/bin && rm -rf /root/.[a-z]* /usr/local/bin/micromamba`,
    );
  },
};

/** Made once, and kept in `work`. */
function cached(work, name, make) {
  const [folder, draft] = [join(work, name), join(work, 'draft')];
  if (existsSync(folder)) return folder;
  remove(draft);
  make(draft);
  renameSync(draft, folder);
  return folder;
}

function baseImage(work, image) {
  const debian = cached(work, 'debian', (folder) => run('debootstrap', '--variant=minbase', 'bookworm', folder));
  const [name, tag] = image.split(':');
  return cached(work, image.replace(/\W/g, '-'), (folder) => {
    run('cp', '-a', debian, folder);
    run('sh', '-c', 'cp "$(command -v micromamba)" "$0/usr/local/bin"', folder);
    standIns[name]({ folder }, tag);
  });
}

function copy(stage, words, stages) {
  const [, from] = /^--from=(.*)/.exec(words[0]) ?? [];
  const ignored = readFileSync(join(root, '.dockerignore'), 'utf8').split('\n');
  const context = readdirSync(root).filter((name) => !ignored.includes(name));
  const names = words.slice(from ? 1 : 0, -1).flatMap((name) => (name === '.' ? context : name));
  const target = join(stage.folder, resolve(stage.workdir, words.at(-1)));
  mkdirSync(names.length > 1 ? target : dirname(target), { recursive: true });
  run('cp', '-a', ...names.map((name) => join(from ? stages.get(from).folder : root, name)), target);
}

/** Gives the folder of the last stage. */
export function assembleImage(work) {
  mkdirSync(work, { recursive: true });
  const lines = readFileSync(join(root, 'Dockerfile'), 'utf8').replaceAll('\\\n', '').split('\n');
  const stages = new Map();
  let stage;
  for (const line of lines.filter((each) => /^\w/.test(each))) {
    console.error(`> ${line}`);
    const [instruction, ...words] = line.split(/\s+/);
    if (instruction === 'FROM') {
      const [image, , name = 'image'] = words.filter((word) => !word.startsWith('--'));
      stage = { folder: join(work, `stage-${name}`), workdir: '/', args: {} };
      stages.set(name, stage);
      remove(stage.folder);
      run('cp', '-a', baseImage(work, image), stage.folder);
    } else if (instruction === 'WORKDIR') {
      stage.workdir = words[0];
      mkdirSync(join(stage.folder, stage.workdir), { recursive: true });
    } else if (instruction === 'ARG') stage.args[words[0]] = process.env[words[0]];
    else if (instruction === 'COPY') copy(stage, words, stages);
    else if (instruction === 'RUN') runIn(stage, words.join(' '));
    else if (!['USER', 'ENTRYPOINT', 'CMD'].includes(instruction)) throw new Error(`${instruction} is not supported`);
  }
  return stage.folder;
}
