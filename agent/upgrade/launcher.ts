import { type ChildProcess, spawn } from 'node:child_process';
import { statSync } from 'node:fs';
import type { Logger } from '../../platform/log.js';
import { pause } from '../../platform/waiting.js';
import { type Builds, OWN_FILE, ownBuild } from './builds.js';

/** EX_TEMPFAIL. Old launchers rely on this, on --launched and on agent.ready, so none of them may change. */
export const EXIT_TO_RESTART = 75;

const CONNECT_LIMIT_MS = 60_000;
/** How long a new agent has to last once it is connected. */
const STEADY_MS = 3000;

interface Started {
  child: ChildProcess;
  /** Its exit status, or the signal that ended it. */
  ended: Promise<number | string>;
}

/** Runs the current build as a child, and rolls back if a new build fails. Returns the exit status. */
export async function launch(
  builds: Builds,
  args: string[],
  log: Logger,
  stopping: AbortSignal,
): Promise<number> {
  // A fresh install overrides earlier upgrades.
  const install = `${ownBuild()} ${statSync(OWN_FILE).mtimeMs}`;
  if (builds.state.install !== install) builds.change({ install, current: null, trial: null, failed: null });

  let running: Started | undefined;
  stopping.addEventListener('abort', () => running?.child.kill('SIGTERM'));

  while (!stopping.aborted) {
    const { current, trial } = builds.state;
    const trusted = current !== null && builds.has(current) ? builds.fileOf(current) : OWN_FILE;
    running = start(trial ? builds.fileOf(trial.build) : trusted, args);

    const fault = trial && (await trialFailureOf(running));
    if (trial && !stopping.aborted) {
      if (fault) await rollBack(running, builds, { upgradeId: trial.upgradeId, why: fault }, log);
      else builds.change({ current: trial.build, trial: null });
      builds.removeAllBut(builds.state.current);
      if (fault) continue;
    }

    const status = await running.ended;
    if (status !== EXIT_TO_RESTART) return typeof status === 'number' ? status : 1;
  }
  return 0;
}

function start(file: string, args: string[]): Started {
  const child = spawn(process.execPath, [file, ...args, '--launched'], {
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  });
  const ended = new Promise<number | string>((resolve) => {
    child.on('exit', (status, signal) => resolve(status ?? signal ?? 1));
    child.on('error', (error) => resolve(error.message));
  });
  return { child, ended };
}

/** Null if the new build connects and stays up. */
async function trialFailureOf({ child, ended }: Started): Promise<string | null> {
  const connected = new Promise<void>((resolve) => child.once('message', () => resolve()));
  return Promise.race([
    ended.then((status) => `The new agent ended (${status}).`),
    Promise.race([
      connected.then(() => null),
      pause(CONNECT_LIMIT_MS).then(
        () => `The new agent did not connect within ${CONNECT_LIMIT_MS / 1000} seconds.`,
      ),
    ]).then(async (late) => late ?? pause(STEADY_MS).then(() => null)),
  ]);
}

/** Uses SIGKILL, as a graceful stop would end the sessions. */
async function rollBack(
  { child, ended }: Started,
  builds: Builds,
  failed: { upgradeId: string; why: string },
  log: Logger,
): Promise<void> {
  log.error(`${failed.why} Going back to the one before.`);
  child.kill('SIGKILL');
  await ended;
  builds.change({ trial: null, failed });
}
