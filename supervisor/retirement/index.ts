import type { Capability } from '../capability.js';
import type { Moves } from '../checkouts/index.js';
import { drainHandler } from './drain.js';
import { type RemovalParts, removeHandler } from './remove.js';

/** Takes a node out of service without losing what is on it. */
export function createRetirement(needs: RemovalParts & { moves: Moves }): Capability {
  return { commands: [drainHandler(needs), removeHandler(needs)] };
}
