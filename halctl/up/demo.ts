import { fork } from 'node:child_process';
import { once } from 'node:events';
import { packageFile } from '../../platform/paths.js';
import { EXIT } from '../errors.js';

export async function runDemo(flags: { once: boolean; json: boolean }): Promise<number> {
  const args = [...(flags.once ? ['--once'] : []), ...(flags.json ? ['--json'] : [])];
  // The demo stops when the IPC channel closes, so it cleans up even if this process is killed.
  const demo = fork(packageFile('dist/hal-demo.js'), args, {
    detached: true,
    execArgv: [],
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => demo.kill(signal));

  await once(demo, 'exit');
  return demo.exitCode ?? EXIT.failed;
}
