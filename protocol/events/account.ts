import { describeDiffSize, WorkSummary } from '../records/work.js';
import { defineEvent } from './definition.js';

export const runMeasured = defineEvent({
  type: 'run.measured',
  meaning: 'A node measured the diff of a run that has ended.',
  data: WorkSummary,
  describe: describeDiffSize,
});
