import type { Readable } from 'node:stream';
import type { z } from 'zod';
import type { Command, Input } from '../../../protocol/commands/index.js';
import { HalError } from '../../../protocol/errors.js';
import type { Download } from '../../../protocol/http/downloads.js';
import type { Actor } from '../access/actor.js';

/** A command whose arguments have been read. */
export interface Invocation {
  /** Does what has to wait, such as asking a node, and gives the step that runs in the transaction. */
  prepare(): Promise<() => unknown>;
  /** Only for a brake: tells the node directly, when the disk has refused the transaction. */
  actUnrecorded?: () => Promise<void>;
}

export interface CommandHandler {
  command: Command;
  invoke(input: unknown, actor: Actor): Invocation;
}

export interface DownloadHandler {
  download: Download;
  /** Takes the parts of the path. */
  read(input: Input): Promise<string | Readable>;
}

type Step<Args extends z.ZodObject, Result> = (args: z.infer<Args>, actor: Actor) => Result;
type Options<Args extends z.ZodObject> = { unrecorded?: Step<Args, Promise<void>> };

/** `act` runs in one transaction, with the audit row. */
export function handle<Args extends z.ZodObject, Result>(
  command: Command<Args, Result>,
  act: Step<Args, Result>,
  options?: Options<Args>,
): CommandHandler {
  return prepareThenHandle(command, async (args, actor) => () => act(args, actor), options);
}

/** For a command that has to wait for something first: `prepare` waits, and gives the function that runs in the transaction. What `prepare` changes must be harmless to repeat. */
export function prepareThenHandle<Args extends z.ZodObject, Result>(
  command: Command<Args, Result>,
  prepare: Step<Args, Promise<() => Result>>,
  { unrecorded }: Options<Args> = {},
): CommandHandler {
  return {
    command,
    invoke(input, actor) {
      const args = parseArguments(command.args, input);
      return {
        prepare: () => prepare(args, actor),
        actUnrecorded: unrecorded && (() => unrecorded(args, actor)),
      };
    },
  };
}

export function parseArguments<Schema extends z.ZodType>(schema: Schema, input: unknown): z.infer<Schema> {
  const parsed = schema.safeParse(input, {
    error: (issue) => (issue.input === undefined ? 'is required' : undefined),
  });
  if (parsed.success) return parsed.data;

  const problems = parsed.error.issues.map(({ path, message }) =>
    [path.join('.'), message].filter(Boolean).join(': '),
  );
  throw new HalError('bad_request', `${problems.join('; ')}.`);
}
