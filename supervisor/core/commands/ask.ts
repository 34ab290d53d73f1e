import type { Ask } from '../../../protocol/commands/index.js';
import type { Actor } from '../access/actor.js';
import type { Dispatcher } from './dispatcher.js';

export type Dispatch = Dispatcher['dispatch'];

/** Gives commands on an actor's behalf, from inside the supervisor. */
export function dispatchAs(actor: Actor, dispatch: Dispatch): Ask {
  return async (command, input) => command.result.parse(await dispatch(command, input, actor));
}
