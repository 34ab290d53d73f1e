import { expect, test } from '@jest/globals';
import type { CheckItem } from '../../../protocol/environment/report.js';
import type { JobEnd } from '../../../protocol/events/index.js';
import { outcomeOf } from './outcome.js';

test.each<[string, string, CheckItem['status'], JobEnd['outcome'], string]>([
  ['repository', 'git', 'fail', 'exited', 'failed'],
  ['java', 'runtime', 'fail', 'timed_out', 'failed'],
  ['java', 'runtime', 'fail', 'lost', 'open'],
  ['java', 'runtime', 'pass', 'exited', 'installed'],
  ['java', 'docs', 'fail', 'exited', 'open'],
])('%s, whose %s check says %s after a job that %s, is %s', (name, category, status, outcome, kind) => {
  const checks = [{ category, name, status, expected: '', actual: '' }];
  expect(outcomeOf(name, { checks }, { jobId: 'j', outcome, exitCode: 1, output: '' }).kind).toBe(kind);
});
