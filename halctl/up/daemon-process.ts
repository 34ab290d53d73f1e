import { type ChildProcess, spawn } from 'node:child_process';
import { basename } from 'node:path';
import { createInterface } from 'node:readline';
import { pause } from '../../platform/waiting.js';
import { ReadyMessage } from '../../protocol/ipc.js';
import { EXIT, CommandError } from '../errors.js';
import { parseLogLine, type StackLog } from './stack-log.js';

const MAX_PLAIN_LINES = 500;
const DRAIN_MS = 1000;

export interface SpawnOptions {
  script: string;
  args: string[];
  env: NodeJS.ProcessEnv;
}

/** One process of hal-supervisor or hal-agent. */
export class DaemonProcess {
  readonly name: string;
  /** Resolves with a phrase such as "exited with status 1". */
  readonly ended: Promise<string>;

  private readonly process: ChildProcess;
  private readonly readyMessage: Promise<ReadyMessage>;
  private readonly plainLines: string[] = [];

  constructor(
    { script, args, env }: SpawnOptions,
    private readonly log: StackLog,
  ) {
    this.name = basename(script, '.js');
    // Detached, so that Ctrl-C does not reach it and `up` controls the shutdown order.
    this.process = spawn(process.execPath, [script, ...args], {
      env,
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    });

    for (const input of [this.process.stdout, this.process.stderr]) {
      if (input) createInterface({ input }).on('line', (line) => this.onLine(line));
    }
    this.readyMessage = firstMessage(this.process);
    this.ended = waitForExit(this.process);
  }

  /** Resolves with its ready message. If it exits first, this throws the error that it printed. */
  async ready(): Promise<ReadyMessage> {
    const outcome = await Promise.race([this.readyMessage, this.ended]);
    if (typeof outcome === 'string') throw this.startError(outcome);
    return outcome;
  }

  async stop(graceMs: number): Promise<void> {
    const deadline = setTimeout(() => this.process.kill('SIGKILL'), graceMs);
    this.process.kill('SIGTERM');
    await this.ended;
    clearTimeout(deadline);
  }

  private onLine(line: string): void {
    const record = parseLogLine(line);
    this.log.add(line, record);
    if (!record && line.trim() && this.plainLines.length < MAX_PLAIN_LINES) this.plainLines.push(line);
  }

  /** A daemon that cannot start prints the error, with the hint on the last line. */
  private startError(exitReason: string): CommandError {
    const lines = [...this.plainLines];
    const hint = (lines.length > 1 && lines.pop()) || `See ${this.log.file}.`;
    const message = lines.join('\n') || `${this.name} ${exitReason} before it was ready.`;

    const status = this.process.exitCode === EXIT.usage ? EXIT.usage : EXIT.failed;
    return new CommandError(
      { code: status === EXIT.usage ? 'bad_config' : 'start_failed', message, hint },
      status,
    );
  }
}

function firstMessage(child: ChildProcess): Promise<ReadyMessage> {
  return new Promise((resolve) => {
    child.on('message', (message) => {
      const parsed = ReadyMessage.safeParse(message);
      if (parsed.success) resolve(parsed.data);
    });
  });
}

async function waitForExit(child: ChildProcess): Promise<string> {
  const drained = new AbortController();
  child.on('close', () => drained.abort());

  const exitReason = await new Promise<string>((resolve) => {
    child.on('error', ({ message }) => resolve(`failed (${message})`));
    child.on('exit', (status, signal) =>
      resolve(signal ? `was ended by ${signal}` : `exited with status ${status}`),
    );
  });

  // Wait for the remaining output, but not for ever: an orphaned child of its own could hold the pipe open.
  await pause(DRAIN_MS, drained.signal);
  child.stdout?.destroy();
  child.stderr?.destroy();
  return exitReason;
}
