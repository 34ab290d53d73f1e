import { handover } from './handover.js';
import { install } from './install.js';
import { repair } from './repair.js';
import type { Scene } from './scene.js';
import { stall } from './stall.js';

export type { Scene } from './scene.js';

/** The tour, in order. */
export const SCENES: Scene[] = [stall, handover, repair, install];
