import { expect, test } from '@jest/globals';
import { argumentsOf, DEFAULT_PLACE } from './place.js';

test.each([
  [{ base: ' ' }, {}],
  [{ worktree: true }, { worktree: true }],
  [{ base: ' origin/main ' }, { worktree: true, base: 'origin/main' }],
  [{ branch: 'fix' }, { worktree: true, branch: 'fix' }],
  [{ inPlace: true, worktree: true, base: 'main', branch: 'fix' }, { inPlace: true }],
])('%j is sent as %j', (chosen, sent) => {
  expect(argumentsOf({ ...DEFAULT_PLACE, ...chosen })).toEqual(sent);
});
