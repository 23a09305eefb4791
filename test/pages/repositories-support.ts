import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { settings } from '../releases/support.ts';
import { type Cluster, until } from '../support/cluster.ts';
import { packed } from '../support/files.ts';
import { respond, startWebServer } from '../support/servers.ts';

export const versions = ['1.0.0', '2.0.0'];

/** Its name is no other test's, since it is put into the global catalog too. */
export const kiosk = (version: string) =>
  packed({
    'kiosk/Chart.yaml': { apiVersion: 'v2', name: 'kiosk', version },
    'kiosk/README.md': `# Kiosk ${version}`,
    'kiosk/values.yaml': { data: { colour: 'blue' } },
    'kiosk/templates/settings.yaml': settings,
  });

/** The files of a Helm repository with both versions. */
export function kioskFiles(): Record<string, Buffer | string> {
  const archives = versions.map((version) => ({ version, file: `kiosk-${version}.tgz`, bytes: kiosk(version) }));
  const entries = archives.map(({ version, file, bytes }) => ({
    ...{ name: 'kiosk', version, urls: [file] },
    digest: createHash('sha256').update(bytes).digest('hex'),
  }));
  return {
    ...Object.fromEntries(archives.map(({ file, bytes }) => [file, bytes])),
    'index.yaml': JSON.stringify({ apiVersion: 'v1', entries: { kiosk: entries } }),
  };
}

/** Serves files to whoever has `demands`, which may be changed. `logins()` are all that it has been sent. */
export async function serveFiles(cluster: Cluster, files, { demands = undefined, tls = undefined } = {}) {
  const server = await startWebServer(
    ({ url, headers }, response) => {
      if (site.demands && headers.authorization !== site.demands) return respond(response, 401);
      return files[url.slice(1)] ? respond(response, 200, files[url.slice(1)]) : respond(response, 404);
    },
    { tls },
  );
  cluster.onClose(server.stop);
  const logins = () => [...new Set(server.requests.flatMap(({ headers }) => headers.authorization ?? []))];
  const site = { url: server.url, host: server.host, demands, logins };
  return site;
}

export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });

/** Fills a dialog's fields in order, by the starts of their labels. */
export async function fillIn(page: Page, fields: Record<string, string>) {
  for (const [label, value] of Object.entries(fields)) {
    const field = page.getByRole('dialog').getByLabel(new RegExp(`^${label}( \\*)?$`));
    await (['Kind', 'Login', 'Offered to'].includes(label) ? field.selectOption({ label: value }) : field.fill(value));
  }
}

/** From a package's page to an install of 1.0.0. */
export async function deployFirstVersion(page: Page, name: string) {
  await page.getByLabel('Version').selectOption('1.0.0');
  await page.getByRole('link', { name: 'Deploy' }).click();
  await page.getByRole('textbox', { name: /^Name/ }).fill(name);
  await button(page, 'Review').click();
  await button(page, 'Deploy').click();
  await page.waitForURL(/installs\/\w+\//);
}

/** From an install's page. */
export async function upgradeToLatest(page: Page) {
  await page.getByRole('link', { name: 'Upgrade', exact: true }).click();
  await button(page, 'Choose the latest, 2.0.0').click();
  await button(page, 'Review').click();
  await button(page, 'Upgrade').click();
}

/** Both the chart and the package make a ConfigMap that names their version. */
export function untilRunning(cluster: Cluster, configMap: string, wanted: string) {
  return until(async () => {
    const { chart, version = chart } = (await cluster.get('ConfigMap', configMap))?.data ?? {};
    return version === wanted;
  });
}

/** Leaves a light, a dark and a narrow picture in the folder that `STRAKE_TEST_SCREENSHOTS` names. */
export async function picture(page: Page, name: string) {
  const folder = process.env.STRAKE_TEST_SCREENSHOTS;
  if (!folder) return;
  for (const [colorScheme, width] of [
    ['dark', 1280],
    ['light', 390],
    ['light', 1280],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 1200 });
    await page.screenshot({ path: join(folder, `${name}-${colorScheme}-${width}.png`), animations: 'disabled' });
  }
}
