import { expect, test } from '@jest/globals';
import { viewOf } from '../test/support/views.js';
import { afterWaking, FRESH_COUNTERS } from './counters.js';
import { handoverLimit } from './handover/trigger.js';

const worn = { ...FRESH_COUNTERS, ladder: { ...FRESH_COUNTERS.ladder, resumes: 3, handovers: 2 } };

test('unchanged files count against a run only if it could have changed them', () => {
  expect(handoverLimit(worn, viewOf(null))).toMatchObject({ reason: 'no_progress' });
  expect(handoverLimit(worn, viewOf(null, { readOnly: true }))).toBeUndefined();
});

test('a result that comes back is progress for a run that cannot edit', () => {
  expect(afterWaking(worn, viewOf(null))).toEqual({ ...worn, prompts: 1 });
  expect(afterWaking(worn, viewOf(null, { readOnly: true }))).toEqual({ ...FRESH_COUNTERS, prompts: 1 });
});
