import type { Activities } from '../activities/index.js';
import type { CommandHandler } from './commands/index.js';

/**
 * What a folder of the supervisor adds to the whole. Its tables and projections it sets up by itself,
 * when it is made; it writes nothing before `start`.
 */
export interface Capability {
  commands?: CommandHandler[];
  activities?: Partial<Activities>;
  start?(): void | Promise<void>;
  stop?(): void | Promise<void>;
}
