import { assembly } from './assembly.js';
import { beginning } from './beginning.js';
import { handover } from './handover.js';
import { install } from './install.js';
import { repair } from './repair.js';
import type { Scene } from './scene.js';
import { stall } from './stall.js';

export type { Scene } from './scene.js';

/** In the order in which they are told, each after those that it depends on. */
export const SCENES: Scene[] = [beginning, stall, handover, repair, install, assembly];
