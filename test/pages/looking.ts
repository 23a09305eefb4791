import { join } from 'node:path';
import type { Page } from 'playwright-core';

export const see = (page: Page, text: string | RegExp) =>
  page.getByText(text).filter({ visible: true }).first().waitFor();

/** The rows of a list of installs, as `NAME: STATE`, sorted. */
export async function rowsOf(page: Page): Promise<string[]> {
  const rows = await page
    .locator('ul[aria-label=Installs] > li')
    .evaluateAll((items) =>
      items.map((item) => ['b', '.mantine-Badge-root'].map((part) => item.querySelector(part).textContent).join(': ')),
    );
  return rows.sort();
}

/** With STRAKE_TEST_SCREENSHOTS, leaves pictures of the page in that folder: light, and dark in a narrow window. */
export async function leavePictures(page: Page, name: string): Promise<void> {
  const folder = process.env.STRAKE_TEST_SCREENSHOTS;
  if (!folder) return;
  const size = page.viewportSize();
  await page.screenshot({ path: join(folder, `${name}.png`) });
  await Promise.all([page.emulateMedia({ colorScheme: 'dark' }), page.setViewportSize({ width: 390, height: 800 })]);
  await page.screenshot({ path: join(folder, `${name}-narrow.png`) });
  await Promise.all([page.emulateMedia({ colorScheme: 'light' }), page.setViewportSize(size)]);
}
