import { appendFileSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import * as z from 'zod';
import { jsonIn } from '../../protocol/input/json.js';
import type { Terminal } from '../terminal/terminal.js';

const ROTATE_AT_BYTES = 20 * 1024 * 1024;

const LogRecord = z.object({
  level: z.string(),
  msg: z.string().default(''),
  progress: z.unknown().optional(),
});
export type LogRecord = z.infer<typeof LogRecord>;

export function parseLogLine(line: string): LogRecord | undefined {
  return LogRecord.safeParse(jsonIn(line)).data;
}

/** Writes all output of the daemons to a file, and shows warnings, errors and progress in the terminal. */
export class StackLog {
  constructor(
    readonly file: string,
    private readonly terminal: Pick<Terminal, 'printStderr' | 'warn'>,
  ) {}

  add(line: string, record: LogRecord | undefined): void {
    this.append(line);

    if (!record?.msg) return;
    if (['warn', 'error', 'fatal'].includes(record.level)) this.terminal.warn(record.msg);
    else if (record.progress === true) this.terminal.printStderr(record.msg);
  }

  /** Logs a warning from `up` itself, in the daemons' JSON format. */
  warn(msg: string): void {
    const record = { level: 'warn', time: new Date().toISOString(), program: 'halctl', msg };
    this.add(JSON.stringify(record), record);
  }

  private append(line: string): void {
    try {
      const size = statSync(this.file, { throwIfNoEntry: false })?.size;
      if (size === undefined) mkdirSync(dirname(this.file), { recursive: true, mode: 0o700 });
      else if (size > ROTATE_AT_BYTES) renameSync(this.file, `${this.file}.1`);

      appendFileSync(this.file, `${line}\n`, { mode: 0o600 });
    } catch {
      // A full disk must not stop the stack.
    }
  }
}
