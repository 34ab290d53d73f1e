import * as realTimers from 'node:timers/promises';
import { jest } from '@jest/globals';

/** The hub commits at the end of a turn, so one quiet turn proves nothing. */
const QUIET_TURNS = 3;
const MOST_TURNS = 100_000;

let activity = 0;

const turn = () => new Promise<void>((resolve) => setImmediate(resolve));

/** Time that passes only when a test says so. */
export const clock = {
  start() {
    jest.useFakeTimers({
      now: new Date(2030, 0, 15, 12),
      doNotFake: ['setImmediate', 'nextTick', 'queueMicrotask'],
    });
  },

  stop() {
    jest.clearAllTimers();
    jest.useRealTimers();
  },

  /** Something has happened, of which more may come. */
  note() {
    activity++;
  },

  async nextTurn() {
    clock.note();
    await turn();
    clock.note();
  },

  /** Resolves once all has happened that needs no time. */
  async settle() {
    for (let [quiet, turns] = [0, 0]; quiet < QUIET_TURNS; turns++) {
      if (turns > MOST_TURNS) throw new Error('The supervisor never comes to rest.');
      const before = activity;
      await turn();
      quiet = activity === before ? quiet + 1 : 0;
    }
  },

  async pass(ms: number) {
    let isOver = false;
    setTimeout(() => (isOver = true), ms);
    while (!isOver) {
      jest.advanceTimersToNextTimer();
      await clock.settle();
    }
  },
};

/** node:timers/promises on this clock. */
export const timersPromises = {
  ...realTimers,
  setImmediate: () => clock.nextTurn(),
  setTimeout: (ms: number, value: unknown, { signal }: { signal?: AbortSignal } = {}) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const abort = () => {
        clearTimeout(timer);
        reject(signal?.reason);
      };
      const timer = setTimeout(() => {
        signal?.removeEventListener('abort', abort);
        resolve(value);
      }, ms);
      signal?.addEventListener('abort', abort, { once: true });
    }),
};
