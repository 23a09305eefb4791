import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** The first is the same engine without a browser's windows, which cost more than most pages. */
const names = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
const macChrome = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';
const lock = '/var/lock/strake-chromium';

function installed() {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const candidates = [...names.flatMap((name) => folders.map((folder) => join(folder, name))), macChrome];
  return process.env.STRAKE_TEST_CHROMIUM || candidates.find((path) => existsSync(path));
}

/** The browser for tests and benchmarks: the one named, else one on PATH, else Debian's, where root can install it. */
export function findChromium() {
  if (!installed() && process.getuid?.() === 0 && existsSync('/etc/debian_version')) {
    console.error("installing Debian's Chromium");
    const install = `apt-get update -qq && apt-get install -qq -y --no-install-recommends ${names[0]} fonts-dejavu-core`;
    // Several test files may get here at once.
    spawnSync('flock', [lock, 'sh', '-c', `command -v ${names[0]} || { ${install}; }`], {
      stdio: ['ignore', 'ignore', 'inherit'],
      env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
    });
  }
  // The program is on PATH well before another's installation of it has ended.
  if (existsSync(lock)) spawnSync('flock', [lock, 'true']);
  const path = installed();
  if (path) return path;
  throw new Error('Chromium was not found: install it or Chrome, or name its program in STRAKE_TEST_CHROMIUM');
}
