import { describeDiffSize, WorkAccount } from '../records/account.js';
import { defineEvent } from './definition.js';

export const runMeasured = defineEvent({
  type: 'run.measured',
  meaning: 'A node measured the diff of a run that has ended.',
  data: WorkAccount,
  describe: describeDiffSize,
});
