// Reads a run's goal from a file or from standard input.
import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import * as z from 'zod';
import { decodeText } from '../../platform/files.js';
import { type Input, startCommand } from '../../protocol/commands/index.js';
import { codeOf, messageOf } from '../../protocol/errors.js';
import { type Failure, usageFailure } from '../failure.js';
import type { Terminal } from '../terminal/terminal.js';

const STDIN = '-';
const MAX_CHARACTERS = startCommand.args.shape.goal.unwrap().maxLength ?? Infinity;
/** No character takes more than four bytes, nor does CRLF in UTF-16 or a byte order mark. */
const MAX_BYTES = 4 * (MAX_CHARACTERS + 1);

const GoalFlags = z.object({ file: z.string().optional() });

/** Fills in the goal that `-` or --file stands for. */
export async function withGoal(
  input: Input,
  flags: Record<string, unknown>,
  terminal: Terminal,
): Promise<Input> {
  const { file } = GoalFlags.parse(flags);
  if (file !== undefined && input.goal !== undefined)
    throw usageFailure('The goal is given twice: as GOAL and with --file.', 'Leave out one of them.');
  if (file === '') throw usageFailure('--file must not be empty.', 'Name a file, or - for standard input.');

  const path = input.goal === STDIN ? STDIN : file;
  if (path === undefined) return input;
  if (path === STDIN && process.stdin.isTTY)
    terminal.tell('Type or paste the goal, then press Ctrl-D on an empty line. Ctrl-C cancels.');

  const name = path === STDIN ? 'Standard input' : path;
  const bytes = await readUpToLimit(path).catch((error: unknown) => {
    throw readFailure(name, error);
  });
  return { ...input, goal: goalOf(name, bytes) };
}

/** Stops just past the limit, as the input may be huge or endless. */
async function readUpToLimit(path: string): Promise<Buffer> {
  const source: AsyncIterable<Buffer> = path === STDIN ? process.stdin : createReadStream(path);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of source) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_BYTES) break;
  }
  return Buffer.concat(chunks);
}

function readFailure(name: string, error: unknown): Failure {
  switch (codeOf(error)) {
    case 'ENOENT':
    case 'ENOTDIR':
      return usageFailure(
        `There is no file ${name}.`,
        `Check the path. A relative one starts at ${process.cwd()}.`,
      );
    case 'EISDIR':
      return usageFailure(`${name} is a directory.`, 'Name the file that holds the goal.');
    default:
      return usageFailure(
        `${name} cannot be read: ${messageOf(error)}`,
        'Give the goal in a file that you can read.',
      );
  }
}

function goalOf(name: string, bytes: Buffer): string {
  const goal = decodeText(bytes).replace(/\r\n?/g, '\n').trim();
  if (goal.includes('\0'))
    throw usageFailure(`${name} holds binary data, not text.`, 'Save the goal as plain text in UTF-8.');
  if (bytes.length > MAX_BYTES || goal.length > MAX_CHARACTERS)
    throw usageFailure(
      `${name} is too long: a goal has at most ${MAX_CHARACTERS} characters.`,
      'Put the long text in a file in the project, and name that file in a short goal.',
    );
  // The decoder puts U+FFFD for what it cannot read, and the model would get a garbled goal.
  if (goal.includes('\uFFFD') && !isUtf8(bytes))
    throw usageFailure(`${name} is not text in UTF-8 or UTF-16.`, 'Save the goal as plain text in UTF-8.');
  // With no goal, the run would spend money on the config's goal or on old notes.
  if (goal === '')
    throw usageFailure(
      `${name} is empty, so there is no goal.`,
      'Write the goal there, or give it in quotes after the project.',
    );
  return goal;
}
