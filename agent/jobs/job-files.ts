import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { setAside } from '../../platform/damaged-records.js';
import { findOnPath, readTextIfPresent, writeAtomically } from '../../platform/files.js';
import { identify, type ProcessIdentity } from '../../platform/processes.js';
import { messageOf } from '../../protocol/errors.js';

const TAIL_BYTES = 8000;
/** Kept from each end of the output once the job is over. */
const KEPT_BYTES = 256 * 1024;

/** Empty. The job's end renames it. */
const RUNNING = 'running';

/** The start of the output, then the rotated files with its latest part. */
const HEAD = 'output.log';
const OLDER = 'older.log';
const PARTS = [HEAD, OLDER, 'previous.log', 'latest.log'];

/**
 * The shell script around a job. It waits for a line on stdin before it runs the command, and exits if the agent dies
 * first. It records the exit status itself, as the agent may be down by then, and does so in a file's name, which takes
 * no room on a full disk. It survives a command's `kill 0`. A signal that also ends the command, as at shutdown,
 * leaves no status: the job is lost. `dd` writes unbuffered and rotates every 8 MB at most, which bounds the output
 * without the agent.
 */
const WRAPPER = `
  read -r _ || exit
  trap : TERM INT HUP
  {
    trap 'signalled=yes' TERM INT HUP
    signalled=no
    "$1" -c "$2" 2>&1 </dev/null
    status=$?
    [ $signalled = yes ] && [ $status -gt 128 ] && exit
    mv "$3/${RUNNING}" "$3/exit-$status"
  } | {
    trap '' TERM INT HUP
    cd "$3" && dd bs=1024 count=8192 of=${HEAD} &&
      while dd bs=1024 count=8192 of=latest.log && [ -s latest.log ]; do
        [ -e previous.log ] && mv previous.log ${OLDER}
        mv latest.log previous.log
      done
    cat >/dev/null
  }`;

/** One job's folder, with its output and its exit status. */
export class JobFiles {
  constructor(private readonly folder: string) {}

  create(): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileSync(join(this.folder, RUNNING), '');
  }

  /** The command starts only after `record`, so that a crash cannot leave a job running unrecorded. */
  async launch(
    command: string,
    directory: string,
    env: NodeJS.ProcessEnv,
    record: (process: ProcessIdentity | null) => void,
  ): Promise<void> {
    const shell = findOnPath('bash', env.PATH) ?? '/bin/sh';
    const child = spawn('/bin/sh', ['-c', WRAPPER, 'hal-job', shell, command, this.folder], {
      cwd: directory,
      env,
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    await once(child, 'spawn').catch((error: unknown) => {
      writeFileSync(
        join(this.folder, HEAD),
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
    const named = this.exitFile()?.slice('exit-'.length);
    // A job that release 0.1.0 started has its status in a file.
    const text = named ?? readTextIfPresent(join(this.folder, 'exit'))?.trim();
    return text ? Number(text) : null;
  }

  exitedAt(): number | undefined {
    const name = this.exitFile();
    return name === undefined ? undefined : statSync(join(this.folder, name)).ctimeMs;
  }

  private exitFile(): string | undefined {
    const names = existsSync(this.folder) ? readdirSync(this.folder) : [];
    return names.find((name) => name.startsWith('exit-'));
  }

  /** Changes whenever the job prints. */
  outputStamp(): string {
    return PARTS.map((name) => statSync(join(this.folder, name), { throwIfNoEntry: false })?.mtimeMs).join();
  }

  outputTail(): string {
    const output = Buffer.concat(this.parts());
    const text = stripVTControlCharacters(output.subarray(-TAIL_BYTES).toString()).trimEnd();
    return output.length > TAIL_BYTES ? `…${text}` : text;
  }

  /** Replaces the output files with one that holds the start and the end. */
  shortenOutput(): void {
    const [head, ...later] = this.parts();
    const rest = Buffer.concat(later);
    const isWhole =
      !existsSync(join(this.folder, OLDER)) && (head?.length ?? 0) + rest.length <= 2 * KEPT_BYTES;
    if (!head || (isWhole && rest.length === 0)) return;

    const tail = (existsSync(join(this.folder, OLDER)) ? rest : Buffer.concat([head, rest])).subarray(
      -KEPT_BYTES,
    );
    const kept = isWhole ? [head, rest] : [head.subarray(0, KEPT_BYTES), Buffer.from('\n[…]\n'), tail];
    writeAtomically(join(this.folder, HEAD), Buffer.concat(kept));
    for (const name of PARTS.slice(1)) rmSync(join(this.folder, name), { force: true });
  }

  private parts(): Buffer[] {
    return PARTS.map((name) => join(this.folder, name)).flatMap((file) =>
      existsSync(file) ? [readFileSync(file)] : [],
    );
  }

  setAside(): void {
    setAside(this.folder);
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }
}
