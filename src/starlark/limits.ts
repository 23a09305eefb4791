import { fail } from './errors.ts';

export interface Limits {
  /** Statements, loop turns and calls, plus work on large values in proportion to their size. */
  steps: number;
  /** How far the heap may grow during the run. Less is allowed if the host's own heap would run out first. */
  bytes: number;
  callDepth: number;
  /** Processor time, for work that takes far longer than its steps suggest. */
  seconds: number;
}

export const defaultLimits: Limits = { steps: 200_000_000, bytes: 512 * 1024 * 1024, callDepth: 20_000, seconds: 10 };

/** How deep values may nest when they are printed, compared, hashed or encoded. */
export const maxValueDepth = 1000;
export const maxStringLength = 128 * 1024 * 1024;
export const maxElements = 10_000_000;

/** Throwing is slow, and a program can recover from a failure and fail again. */
export const stepsPerFailure = 4000;

const bytesPerElement = 16;
const charactersPerStep = 16;
const bytesBetweenChecks = 16 * 1024 * 1024;
const stepsBetweenChecks = 4096;
const stepsPerHeapCheck = 100;
const usableShareOfHeap = 0.6;
const loopAdvice = 'look for an endless loop';

/** What a thread has left to spend. Charges only count down to the next check, which keeps them cheap. */
export class Budget {
  readonly limits: Limits;
  stepsToCheck = 0;
  /** Most runs end before the first look at the heap. */
  bytesToCheck = bytesBetweenChecks;
  private stepsBeyond: number;
  private readonly started = { clock: Date.now(), usage: process.cpuUsage() };
  private ceiling: number | undefined;

  constructor(limits: Limits) {
    this.limits = limits;
    this.stepsBeyond = limits.steps;
  }

  checkWork(): void {
    const { steps, seconds } = this.limits;
    const left = this.stepsBeyond + this.stepsToCheck;
    if (left < 0) exceed(`the program ran for more than ${steps} steps`, loopAdvice);
    if (this.isOutOfTime()) exceed(`the program ran for more than ${seconds} seconds`, loopAdvice);
    this.stepsToCheck = Math.min(left, stepsBetweenChecks);
    this.stepsBeyond = left - this.stepsToCheck;
  }

  /** Charges cannot tell which values are still held, so they only say when to measure. */
  checkHeap(wanted: number): void {
    const heap = process.getBuiltinModule('node:v8').getHeapStatistics();
    const used = heap.used_heap_size + heap.external_memory;
    this.ceiling ??= Math.min(used + this.limits.bytes, heap.heap_size_limit * usableShareOfHeap);
    this.bytesToCheck = bytesBetweenChecks;
    this.stepsToCheck -= stepsPerHeapCheck;
    if (used + wanted > this.ceiling)
      exceed('the program needs too much memory', 'look for a value that grows without end');
  }

  /** The clock alone would blame a program for a busy machine, and processor time alone for other threads. */
  private isOutOfTime(): boolean {
    const allowedMs = this.limits.seconds * 1000;
    if (Date.now() - this.started.clock <= allowedMs) return false;
    const { user, system } = process.cpuUsage(this.started.usage);
    return (user + system) / 1000 > allowedMs;
  }
}

// Programs run synchronously, so the running thread's budget can be ambient: values charge it without
// a thread being passed through every operation.
let active: Budget | undefined;

/** Makes `budget` the one that is charged, and returns the one to restore afterwards. */
export function activate(budget: Budget | undefined): Budget | undefined {
  const previous = active;
  active = budget;
  return previous;
}

export function exceed(what: string, wayOn: string): never {
  return fail(what, [wayOn], 'limit');
}

export function spend(steps: number): void {
  if (active === undefined) return;
  active.stepsToCheck -= steps;
  if (active.stepsToCheck < 0) active.checkWork();
}

/** Charges for reading `length` characters, and for the copy that V8 may make of them. */
export function spendOnText(length: number): void {
  if (length <= charactersPerStep) return;
  spend(Math.floor(length / charactersPerStep));
  allocate(Math.floor(length));
}

/** Call before reading a few characters of a string: V8 copies all of a concatenation at the first read. */
export function peekInto(text: string): void {
  allocate(text.length);
}

/** Charges for memory. Call it before allocating. */
export function allocate(bytes: number): void {
  if (active === undefined) return;
  active.bytesToCheck -= bytes;
  if (active.bytesToCheck < 0) active.checkHeap(bytes);
}

/** Charges for `added` characters of a string that will be `length` long. */
export function allocateText(length: number, added = length): void {
  if (length > maxStringLength) exceed(`a string is longer than ${maxStringLength} characters`, 'build a shorter one');
  allocate(2 * bytesPerElement);
  spendOnText(added);
}

/** Charges for `added` elements of a collection that will hold `length`. */
export function allocateElements(length: number, added = length): void {
  if (length > maxElements) exceed(`a collection has more than ${maxElements} elements`, 'build a smaller one');
  allocate(added * bytesPerElement);
  spend(added);
}

/** Call on each container while walking a value: refuses cycles, deep nesting and exponential sharing. */
export function descend(depth: number): number {
  if (depth >= maxValueDepth) {
    exceed(`a value is nested more than ${maxValueDepth} deep`, 'look for a value that contains itself');
  }
  spend(4);
  return depth + 1;
}

export function isStackOverflow(error: unknown): boolean {
  return error instanceof RangeError && error.message.includes('call stack');
}
