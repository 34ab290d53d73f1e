import type { Capability } from '../../core/index.js';
import { drainHandler, type DrainParts } from './drain.js';
import { type RemovalParts, removeHandler } from './remove.js';

/** Takes a node out of service without losing what is on it. */
export function createRetirement(needs: RemovalParts & DrainParts): Capability {
  return { commands: [drainHandler(needs), removeHandler(needs)] };
}
