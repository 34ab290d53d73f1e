import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import * as z from 'zod';
import { decodeText } from '../../platform/files.js';
import { type Input, startCommand } from '../../protocol/commands/index.js';
import { codeOf, messageOf } from '../../protocol/errors.js';
import { type CommandError, usageError } from '../errors.js';
import type { Terminal } from '../terminal/terminal.js';

const STDIN = '-';
const MAX_CHARACTERS = startCommand.args.shape.goal.unwrap().maxLength ?? Infinity;
/** A character takes at most four bytes, and so do a UTF-16 CRLF and a byte order mark. */
const MAX_BYTES = 4 * (MAX_CHARACTERS + 1);

const GoalFlags = z.object({ file: z.string().optional() });

/** Reads the goal into the input if it was given as `-` or with --file. */
export async function readGoal(
  input: Input,
  flags: Record<string, unknown>,
  terminal: Terminal,
): Promise<Input> {
  const { file } = GoalFlags.parse(flags);
  if (file !== undefined && input.goal !== undefined)
    throw usageError('The goal is given twice: as GOAL and with --file.', 'Leave out one of them.');
  if (file === '') throw usageError('--file must not be empty.', 'Name a file, or - for standard input.');

  const path = input.goal === STDIN ? STDIN : file;
  if (path === undefined) return input;
  if (path === STDIN && process.stdin.isTTY)
    terminal.printStderr('Type or paste the goal, then press Ctrl-D on an empty line. Ctrl-C cancels.');

  const name = path === STDIN ? 'Standard input' : path;
  const bytes = await readUpToLimit(path).catch((error: unknown) => {
    throw readError(name, error);
  });
  return { ...input, goal: decodeGoal(name, bytes) };
}

/** Stops just past MAX_BYTES, because the input may be huge or endless. */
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

function readError(name: string, error: unknown): CommandError {
  switch (codeOf(error)) {
    case 'ENOENT':
    case 'ENOTDIR':
      return usageError(
        `There is no file ${name}.`,
        `Check the path. A relative one starts at ${process.cwd()}.`,
      );
    case 'EISDIR':
      return usageError(`${name} is a directory.`, 'Name the file that holds the goal.');
    default:
      return usageError(
        `${name} cannot be read: ${messageOf(error)}`,
        'Give the goal in a file that you can read.',
      );
  }
}

function decodeGoal(name: string, bytes: Buffer): string {
  const goal = decodeText(bytes).replace(/\r\n?/g, '\n').trim();
  if (goal.includes('\0'))
    throw usageError(`${name} holds binary data, not text.`, 'Save the goal as plain text in UTF-8.');
  if (bytes.length > MAX_BYTES || goal.length > MAX_CHARACTERS)
    throw usageError(
      `${name} is too long: a goal has at most ${MAX_CHARACTERS} characters.`,
      'Put the long text in a file in the project, and name that file in a short goal.',
    );
  // The decoder replaces invalid bytes with U+FFFD, which would give the model a garbled goal.
  if (goal.includes('\uFFFD') && !isUtf8(bytes))
    throw usageError(`${name} is not text in UTF-8 or UTF-16.`, 'Save the goal as plain text in UTF-8.');
  // An empty goal would fall back to the config's goal or to old notes, and spend money on the wrong work.
  if (goal === '')
    throw usageError(
      `${name} is empty, so there is no goal.`,
      'Write the goal there, or give it in quotes after the project.',
    );
  return goal;
}
