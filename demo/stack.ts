import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import * as z from 'zod';
import { packageFile } from '../platform/paths.js';
import { ErrorBody, HalError } from '../protocol/errors.js';

const Addresses = z.object({ url: z.string(), dashboardUrl: z.string(), temporalUrl: z.string().nullable() });
type Addresses = z.infer<typeof Addresses>;

const Announcement = z.union([Addresses, z.object({ error: ErrorBody })]);

export interface StackPlan {
  directories: string[];
  configFile: string;
  token: string;
  env: NodeJS.ProcessEnv;
}

/** An ordinary `halctl up`, as a child process. */
export class Stack {
  private up: ChildProcess | undefined;
  private ended: Promise<unknown> = Promise.resolve();

  async start({ directories, configFile, env }: StackPlan, stopping: AbortSignal): Promise<Addresses> {
    stopping.throwIfAborted();
    const up = fork(packageFile('dist/halctl.js'), ['up', '--json', '--config', configFile, ...directories], {
      env,
      execArgv: [],
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    });
    this.up = up;
    this.ended = once(up, 'close');
    // Its warnings, and the news that it installs the Temporal CLI.
    up.stderr?.setEncoding('utf8').on('data', (text: string) => up.killed || console.error(text.trimEnd()));

    const announcement = Announcement.parse(
      JSON.parse(await Promise.race([firstLine(up, stopping), this.lost()])),
    );
    if ('error' in announcement) throw HalError.fromBody(announcement.error);
    return announcement;
  }

  /** Rejects when `up` has ended. */
  async lost(): Promise<never> {
    await this.ended;
    throw new HalError('demo_failed', 'Its `halctl up` has ended.', 'Run the demo again.');
  }

  /** `up` ends all that it has started before it exits. */
  async stop(): Promise<void> {
    this.up?.kill('SIGTERM');
    await this.ended;
  }
}

function firstLine({ stdout }: ChildProcess, stopping: AbortSignal): Promise<string> {
  return new Promise((resolve, reject) => {
    if (stdout) createInterface({ input: stdout }).once('line', resolve);
    stopping.addEventListener('abort', () => reject(stopping.reason));
  });
}
