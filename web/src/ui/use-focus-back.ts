import { useEffect, useState } from 'react';

/** For when what had the focus may have gone: the keyboard goes on from the page's content, and not from its top. */
export function rescueFocus(): void {
  if (document.activeElement === document.body) document.querySelector('main')?.focus({ preventScroll: true });
}

/** For a dialog that exists only while it is open: the keyboard goes back to where it was. */
export function useFocusBack(): void {
  const [before] = useState(document.activeElement);
  useEffect(
    () => () => (before instanceof HTMLElement && before.isConnected ? before.focus() : rescueFocus()),
    [before],
  );
}
