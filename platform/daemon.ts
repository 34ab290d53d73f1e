import { once } from 'node:events';
import { codeOf, HalError, messageOf } from '../protocol/errors.js';
import type { ReadyMessage } from '../protocol/ipc.js';
import { watchForSleep } from './awake-clock.js';
import { explainError } from './file-errors.js';

const EXIT_FAILED = 1;
const EXIT_USAGE = 2;

/**
 * Runs a daemon's main function, whose signal aborts when the daemon should stop. An expected failure is printed as a
 * message and a hint; only a bug gets a stack trace.
 */
export async function runDaemon(
  program: string,
  main: (stopping: AbortSignal) => Promise<void>,
  { ignoresSighup = false }: { ignoresSighup?: boolean } = {},
): Promise<never> {
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stop.abort());
  process.on('SIGHUP', () => ignoresSighup || stop.abort());
  // A library's exit handler would end the program on SIGXFSZ. Ignored, it is just a failed write, as on a full disk.
  process.on('SIGXFSZ', () => {});
  process.on('disconnect', () => stop.abort());
  watchForSleep();

  try {
    await main(stop.signal);
    process.exit(0);
  } catch (thrown) {
    const error = codeOf(thrown)?.startsWith('ERR_PARSE_ARGS')
      ? new HalError('bad_config', messageOf(thrown), `See \`${program} --help\`.`)
      : explainError(thrown);
    console.error(`${program}: ${error.message}\n${error.hint}`);
    if (error !== thrown && error.code === 'internal') console.error(thrown);
    process.exit(error.code === 'bad_config' ? EXIT_USAGE : EXIT_FAILED);
  }
}

export async function aborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort');
}

/** Does nothing unless `halctl up` started this process. */
export function notifyLauncher(message: ReadyMessage): void {
  if (process.connected) process.send?.(message);
}
