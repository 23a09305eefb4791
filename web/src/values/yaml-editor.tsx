import { lazy, Suspense } from 'react';
import { whenReachable } from '../api/index.ts';
import { LoadingState } from '../ui/index.ts';
import type { EditorProps } from './code-mirror.tsx';

const CodeMirror = lazy(whenReachable(() => import('./code-mirror.tsx')));

export function YamlEditor(props: EditorProps) {
  return (
    <Suspense fallback={<LoadingState label="Loading the editor" rows={3} />}>
      <CodeMirror {...props} />
    </Suspense>
  );
}
