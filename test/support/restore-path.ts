// Files share a worker. A program that one has put on PATH would hide that the next forgot to ask for it.
import { afterAll } from 'vitest';

const { PATH } = process.env;
afterAll(() => {
  process.env.PATH = PATH;
});
