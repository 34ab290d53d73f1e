import { type ChildProcess, spawn } from 'node:child_process';
import { basename } from 'node:path';
import { createInterface } from 'node:readline';
import { pause } from '../../platform/waiting.js';
import { LocalMessage } from '../../protocol/local.js';
import { EXIT, Failure } from '../failure.js';
import { parseLogLine, type StackLog } from './stack-log.js';

const KEPT_LINES = 500;
const DRAIN_MS = 1000;

export interface Launch {
  script: string;
  args: string[];
  env: NodeJS.ProcessEnv;
}

/** One process of hal-supervisor or hal-agent. */
export class Child {
  readonly name: string;
  /** Resolves with how it ended, in words. */
  readonly ended: Promise<string>;

  private readonly process: ChildProcess;
  private readonly announced: Promise<LocalMessage>;
  private readonly plainLines: string[] = [];

  constructor(
    { script, args, env }: Launch,
    private readonly log: StackLog,
  ) {
    this.name = basename(script, '.js');
    // In a process group of its own, Ctrl-C does not reach it, so the launcher decides who stops first.
    this.process = spawn(process.execPath, [script, ...args], {
      env,
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    });

    for (const input of [this.process.stdout, this.process.stderr]) {
      if (input) createInterface({ input }).on('line', (line) => this.read(line));
    }
    this.announced = firstMessage(this.process);
    this.ended = ending(this.process);
  }

  /** Resolves with the message that says it is ready. If it ends first, this throws the reason that it gave. */
  async ready(): Promise<LocalMessage> {
    const outcome = await Promise.race([this.announced, this.ended]);
    if (typeof outcome === 'string') throw this.startFailure(outcome);
    return outcome;
  }

  async stop(graceMs: number): Promise<void> {
    const deadline = setTimeout(() => this.process.kill('SIGKILL'), graceMs);
    this.process.kill('SIGTERM');
    await this.ended;
    clearTimeout(deadline);
  }

  private read(line: string): void {
    const record = parseLogLine(line);
    this.log.add(line, record);
    if (!record && line.trim() && this.plainLines.length < KEPT_LINES) this.plainLines.push(line);
  }

  /** A program that cannot start prints the cause, and then the fix on its last line. */
  private startFailure(how: string): Failure {
    const lines = [...this.plainLines];
    const hint = (lines.length > 1 && lines.pop()) || `See ${this.log.file}.`;
    const message = lines.join('\n') || `${this.name} ${how} before it was ready.`;

    const status = this.process.exitCode === EXIT.usage ? EXIT.usage : EXIT.refused;
    return new Failure(
      { code: status === EXIT.usage ? 'bad_config' : 'start_failed', message, hint },
      status,
    );
  }
}

function firstMessage(child: ChildProcess): Promise<LocalMessage> {
  return new Promise((resolve) => {
    child.on('message', (message) => {
      const parsed = LocalMessage.safeParse(message);
      if (parsed.success) resolve(parsed.data);
    });
  });
}

async function ending(child: ChildProcess): Promise<string> {
  const drained = new AbortController();
  child.on('close', () => drained.abort());

  const how = await new Promise<string>((resolve) => {
    child.on('error', ({ message }) => resolve(`failed (${message})`));
    child.on('exit', (status, signal) =>
      resolve(signal ? `was ended by ${signal}` : `exited with status ${status}`),
    );
  });

  // Its last words may still be in the pipe, but a process that it left behind could hold that open for ever.
  await pause(DRAIN_MS, drained.signal);
  child.stdout?.destroy();
  child.stderr?.destroy();
  return how;
}
