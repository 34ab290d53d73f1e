import { fork } from 'node:child_process';
import { once } from 'node:events';
import type { z } from 'zod';
import { packageFile } from '../../platform/paths.js';

export interface Child<Ready> {
  /** The message with which the program said that it is ready. */
  ready: Ready;
  pid: number;
  /** Resolves when the program has exited. */
  stop(): Promise<void>;
}

/** Starts a program of this package. It has an IPC channel, so that it ends when the benchmark dies. */
export async function startChild<Ready>(
  { file, args, env }: { file: string; args: string[]; env?: NodeJS.ProcessEnv },
  Ready: z.ZodType<Ready>,
): Promise<Child<Ready>> {
  const child = fork(packageFile(file), args, { env: { ...process.env, ...env } });
  const exited = once(child, 'exit');
  const message = await new Promise<unknown>((resolve, reject) => {
    child.once('message', resolve);
    exited.then(() => reject(new Error(`${file} ended before it was ready.`)), reject);
  });

  return {
    ready: Ready.parse(message),
    pid: child.pid ?? NaN,
    async stop() {
      child.kill();
      await exited;
    },
  };
}
