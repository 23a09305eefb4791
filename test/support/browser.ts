import AxeBuilder from '@axe-core/playwright';
import { type Browser, chromium, type Page } from 'playwright-core';
import { expect } from 'vitest';
import { findChromium } from '../../scripts/support/chromium.mjs';
import { askDesk } from './controller.ts';

/** Adds the dashboard's pages to the bundle under test, unless another test has. */
export async function buildPages(): Promise<void> {
  await askDesk('/pages');
}

/** Gives the browser's path. On a fresh machine this takes longer than a test may, so it belongs in a `beforeAll`. */
export async function prepareBrowser(): Promise<string> {
  await buildPages();
  return findChromium();
}

export async function launchBrowser(): Promise<Browser> {
  return chromium.launch({ executablePath: await prepareBrowser(), args: ['--disable-gpu', '--disable-quic'] });
}

/** A page in a profile of its own. `faults` collects its uncaught errors and whatever the CSP had to refuse. */
export async function openPage(browser: Browser, options = {}) {
  const context = await browser.newContext({
    viewport: { width: 1280, height: 800 },
    reducedMotion: 'reduce',
    ...options,
  });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(String(error.stack)));
  page.on('console', (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
  return { page, faults };
}

/** Fails on any finding of axe that is serious or worse. */
export async function expectAccessible(page: Page): Promise<void> {
  // The legacy mode differs only for frames, and opens no second page.
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ resultTypes: ['violations'] })
    .analyze();
  const findings = violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html}\n${failureSummary}`));
  expect(findings).toEqual([]);
}
