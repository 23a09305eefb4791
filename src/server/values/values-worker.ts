// The entry point of a worker thread that reads schemas and values.
import { answerRequests } from '../../base/index.ts';
import { concealed, outlineOf, revealed } from './hidden.ts';
import { formOf, problemsOf, textToStore } from './model.ts';

const jobs = {
  form: formOf,
  problems: problemsOf,
  store: textToStore,
  conceal: concealed,
  reveal: revealed,
  outline: outlineOf,
};

export type Jobs = typeof jobs;

answerRequests(({ name, inputs }: { name: keyof Jobs; inputs: unknown[] }) => Reflect.apply(jobs[name], jobs, inputs));
