import type { Change } from '../../workspace/index.js';

/** The two sides of a diff. A file that is not there, or is too large, reads as empty. */
export interface Sides {
  changes: Change[];
  before(path: string): Promise<string>;
  after(path: string): Promise<string>;
}
