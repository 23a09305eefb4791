import type { Locator, Page } from 'playwright-core';
import { expect } from 'vitest';

/** More stops than any page has. */
const mostTabs = 150;

/** For `addInitScript`. An uncaught error fails the test. Enter on a button is a click too, but counts no presses. */
export function refuseMouse(): void {
  // Not `pointermove`, which Chromium may send by itself.
  for (const type of ['pointerdown', 'mousedown', 'wheel', 'click']) {
    const refuse = ({ detail, isTrusted }: UIEvent) => {
      if (isTrusted && (type !== 'click' || detail > 0)) throw new Error(`the mouse was used: ${type}`);
    };
    addEventListener(type, refuse, { capture: true });
  }
}

/** In the page: why a user could not see where the focus is, if they could not. */
function whyUnseen(): string | undefined {
  const focused = document.activeElement;
  if (focused === document.body) return undefined;
  for (const animation of document.getAnimations()) if (animation instanceof CSSTransition) animation.finish();
  // A field shows it by its border, and a box to tick or an editor by a part beside or around it.
  const frame = focused.closest('.cm-editor')?.parentElement;
  const parts = [focused, focused.nextElementSibling, focused.parentElement, frame, frame?.parentElement];
  const { style: primary } = new Option();
  primary.color = getComputedStyle(focused).getPropertyValue('--mantine-primary-color-filled');
  const isMarked = ({ outlineStyle, borderTopColor, borderTopWidth }: CSSStyleDeclaration) =>
    outlineStyle !== 'none' || (borderTopColor === primary.color && borderTopWidth !== '0px');
  const what = focused.outerHTML.slice(0, 200);
  if (!parts.some((part) => part && isMarked(getComputedStyle(part)))) return `no mark on ${what}`;
  const { top, bottom, left, right } = focused.getBoundingClientRect();
  return bottom < 0 || top > innerHeight || right < 0 || left > innerWidth ? `out of the window: ${what}` : undefined;
}

/** Presses a key until the target has the focus, which must be seen at every stop on the way. */
export async function reach(target: Locator, key = 'Tab'): Promise<void> {
  const page: Page = target.page();
  await target.and(page.locator(':not(:disabled)')).waitFor();
  for (let presses = 0; !(await target.evaluate((element) => element === document.activeElement)); presses++) {
    expect(presses, `${key} does not lead to ${target}`).toBeLessThan(mostTabs);
    // In the editor Tab indents, and the line below it says how to get out.
    if (await page.evaluate(() => document.activeElement.closest('.cm-editor') !== null))
      await page.keyboard.press('Escape');
    await page.keyboard.press(key);
    expect(await page.evaluate(whyUnseen)).toBeUndefined();
  }
}

export async function enter(target: Locator, key = 'Tab'): Promise<void> {
  await reach(target, key);
  await target.page().keyboard.press('Enter');
}

/** After a step that takes its own button away, the keyboard must go on from within the page, and not from its top. */
export function untilFocusIsKept(page: Page): Promise<void> {
  return page.locator('main:focus-within').waitFor();
}
