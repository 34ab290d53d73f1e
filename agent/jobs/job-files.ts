import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { findOnPath, readTextIfPresent } from '../../platform/files.js';
import { identify, type ProcessIdentity } from '../../platform/processes.js';
import { messageOf } from '../../protocol/errors.js';

const TAIL_BYTES = 8000;

/**
 * Waits for a line on its input before it runs the command, and ends if the agent dies first.
 * Writes down the exit status itself, as the agent may not be there when the command ends. It outlives a
 * command's `kill 0`. A signal that ends the command too, as at a shutdown, leaves no status: the job is lost.
 */
const WRAPPER = `
  read -r _ || exit
  trap 'signalled=yes' TERM INT HUP
  signalled=no
  "$1" -c "$2" >"$3/output.log" 2>&1 </dev/null
  status=$?
  [ $signalled = yes ] && [ $status -gt 128 ] && exit
  echo $status >"$3/exit.draft" && mv "$3/exit.draft" "$3/exit"`;

/** One job's folder, with its output and its exit status. */
export class JobFiles {
  constructor(private readonly folder: string) {}

  /** The command begins only after `record`, so that no crash leaves one at work that the next start takes for lost. */
  async launch(
    command: string,
    directory: string,
    env: NodeJS.ProcessEnv,
    record: (process: ProcessIdentity | null) => void,
  ): Promise<void> {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const shell = findOnPath('bash', env.PATH) ?? '/bin/sh';
    const child = spawn('/bin/sh', ['-c', WRAPPER, 'hal-job', shell, command, this.folder], {
      cwd: directory,
      env,
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    await once(child, 'spawn').catch((error: unknown) => {
      writeFileSync(
        join(this.folder, 'output.log'),
        `No shell could be started in ${directory}: ${messageOf(error)}`,
      );
      throw error;
    });
    child.unref();
    record((child.pid === undefined ? undefined : identify(child.pid)) ?? null);

    // If the shell is gone already, the job is lost like any other.
    child.stdin.on('error', () => undefined).end('\n');
  }

  exitCode(): number | null {
    const text = readTextIfPresent(join(this.folder, 'exit'))?.trim();
    return text ? Number(text) : null;
  }

  async outputTail(): Promise<string> {
    const file = await open(join(this.folder, 'output.log')).catch(() => undefined);
    if (!file) return '';
    try {
      const position = Math.max(0, (await file.stat()).size - TAIL_BYTES);
      const { buffer, bytesRead } = await file.read(Buffer.alloc(TAIL_BYTES), 0, TAIL_BYTES, position);
      const text = stripVTControlCharacters(buffer.toString('utf8', 0, bytesRead)).trimEnd();
      return position > 0 ? `…${text}` : text;
    } finally {
      await file.close();
    }
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }
}
