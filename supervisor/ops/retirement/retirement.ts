import type { Capability } from '../../core/index.js';
import { drainHandler, type DrainDeps } from './drain.js';
import { type RemovalDeps, removeHandler } from './remove.js';

/** Takes a node out of service without losing what is on it. */
export function createRetirement(deps: RemovalDeps & DrainDeps): Capability {
  return { commands: [drainHandler(deps), removeHandler(deps)] };
}
