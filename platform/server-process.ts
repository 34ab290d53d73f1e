import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  closeSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
} from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { readRecordOrSetAside } from './damaged-records.js';
import { readTextIfPresent, writeRecord } from './files.js';
import { sha256 } from './hash.js';
import {
  endProcesses,
  endProcessesByEnv,
  findProcessesByEnv,
  identify,
  isAlive,
  ProcessIdentity,
} from './processes.js';
import { pollFor } from './waiting.js';

const MARKER_VARIABLE = 'HAL_SERVER';
const MAX_OUTPUT_BYTES = 8 * 2 ** 20;
const START_TIMEOUT_MS = 90_000;

export interface Launch<Details> {
  command: string;
  args: string[];
  env: NodeJS.ProcessEnv;
  /** What a later owner needs in order to take the server over, such as its address. */
  details: Details;
  isReady(output: string): boolean | Promise<boolean>;
}

export interface RunningServer<Details> {
  process: ProcessIdentity;
  details: Details;
}

/**
 * Manages a detached server: opencode, or embedded Temporal. It survives a crash of its owner, whose next start finds
 * it through `folder` and adopts or replaces it, so that there are never two.
 */
export class ServerProcess<Details> {
  private readonly marker: string;
  private readonly recordFile: string;
  private readonly outputFile: string;

  constructor(
    private readonly folder: string,
    private readonly details: z.ZodType<Details>,
  ) {
    this.marker = sha256(folder, 16);
    this.recordFile = join(folder, 'process.json');
    this.outputFile = join(folder, 'output.log');
  }

  find(): RunningServer<Details> | undefined {
    const record = readRecordOrSetAside(
      this.recordFile,
      z.object({ process: ProcessIdentity, details: z.unknown() }),
    );
    const details = this.details.safeParse(record?.details);
    if (!record || !details.success || !isAlive(record.process)) return undefined;
    return { process: record.process, details: details.data };
  }

  /** Starts the server, and resolves when it is ready. Call `stop` first if one may be running. */
  async start(launch: Launch<Details>, signal: AbortSignal): Promise<RunningServer<Details>> {
    const process = await this.spawnDetached(launch);
    const outcome = await pollFor(
      async () => (process && isAlive(process) ? (await launch.isReady(this.output())) && 'ready' : 'ended'),
      { timeoutMs: START_TIMEOUT_MS, signal },
    );
    if (!process || outcome !== 'ready') {
      await this.stop();
      const outputTail = this.output().trim().slice(-500);
      throw new Error(`${outcome === 'ended' ? 'it ended at once' : 'it did not get ready'}: ${outputTail}`);
    }
    const server = { process, details: launch.details };
    writeRecord(this.recordFile, server);
    return server;
  }

  /** Resolves when the server has ended, or the signal aborts. */
  async ended(server: RunningServer<Details>, signal: AbortSignal): Promise<void> {
    await pollFor(() => !isAlive(server.process), { timeoutMs: Infinity, intervalMs: 200, signal });
  }

  /** Bounds the output of a server that never restarts. It appends, so it goes on at the new end. */
  trimOutput(): void {
    if ((statSync(this.outputFile, { throwIfNoEntry: false })?.size ?? 0) <= MAX_OUTPUT_BYTES) return;
    copyFileSync(this.outputFile, `${this.outputFile}.1`);
    truncateSync(this.outputFile);
  }

  /** Ends the server before its descendants, so that it cannot react to their exit. */
  async stop(): Promise<void> {
    const server = this.find();
    if (server) {
      // Listed first: on macOS a shell shows no marker, and is found only through its parent.
      const family = findProcessesByEnv(MARKER_VARIABLE, [this.marker], server.process);
      await endProcesses([server.process]);
      await endProcesses(family);
    }
    await endProcessesByEnv(MARKER_VARIABLE, [this.marker]);
    rmSync(this.recordFile, { force: true });
  }

  private output(): string {
    return readTextIfPresent(this.outputFile) ?? '';
  }

  private async spawnDetached({ command, args, env }: Launch<Details>): Promise<ProcessIdentity | undefined> {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    if (existsSync(this.outputFile)) renameSync(this.outputFile, `${this.outputFile}.1`);

    // A file, because a pipe would break if this process crashed.
    const output = openSync(this.outputFile, 'a', 0o600);
    try {
      const child = spawn(command, args, {
        cwd: this.folder,
        env: { ...env, [MARKER_VARIABLE]: this.marker },
        detached: true,
        stdio: ['ignore', output, output],
      });
      await once(child, 'spawn');
      child.unref();
      return child.pid === undefined ? undefined : identify(child.pid);
    } finally {
      closeSync(output);
    }
  }
}
