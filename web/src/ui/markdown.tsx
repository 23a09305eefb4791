import { lazy, Suspense } from 'react';
import { whenReachable } from '../api/index.ts';
import { LoadingState } from './states.tsx';

const Rendered = lazy(whenReachable(() => import('./rendered-markdown.tsx')));

/** Text from a package. It can run no script, and loads nothing from anywhere. */
export function Markdown({ children }: { children: string }) {
  return (
    <Suspense fallback={<LoadingState rows={2} />}>
      <Rendered text={children} />
    </Suspense>
  );
}
