import type { z } from 'zod';
import type { Command, Input } from '../../protocol/commands/index.js';
import type { Actor } from '../access/index.js';
import type { Dispatcher } from './dispatcher.js';

export type Dispatch = Dispatcher['dispatch'];

/** Gives a command on an actor's behalf, from inside the supervisor. */
export type Ask = <Result>(command: Command<z.ZodObject, Result>, input: Input) => Promise<Result>;

export function askAs(actor: Actor, dispatch: Dispatch): Ask {
  return async (command, input) => command.result.parse(await dispatch(command, input, actor));
}
